#include "server/report/overview.h"

#include <nlohmann/json.hpp>

#include "server/report/documents.h"

namespace meshci::report {
namespace {

constexpr std::size_t kFailuresAHost = 10;

struct Row {
  store::JobInShort newest;
  Json::array_t cells;
  Json earlier_names = Json::object();
};

std::string cell_of(const store::JobInShort& job) {
  std::string cell(name_of(job.status));
  if (job.cause) cell.append(":").append(name_of(*job.cause));
  return cell;
}

}  // namespace

std::string branches_json(const std::vector<store::Branch>& branches) {
  Json list = Json::array();
  for (const store::Branch& one : branches)
    list.push_back({{"project", one.project}, {"scope", one.scope}, {"branch", one.branch}, {"latest", one.latest}});
  return document({{"branches", list}});
}

std::string nights_json(const store::Store& store, const std::vector<std::int64_t>& pipelines,
                        std::optional<std::int64_t> earlier) {
  const store::Overview& overview = store.overview;
  Json nights = Json::array();
  std::map<JobKey, Row> rows;
  for (const std::int64_t id : pipelines) {
    const Pipeline pipeline = store.pipelines.with_job(id, std::nullopt).value();
    for (const store::JobInShort& job : overview.jobs_of(id)) {
      const auto [place, is_new] = rows.try_emplace(job.key);
      Row& row = place->second;
      if (is_new) row = {job, Json::array_t(pipelines.size())};
      row.cells[nights.size()] = cell_of(job);
      if (job.name != row.newest.name) row.earlier_names[std::to_string(id)] = job.name;
    }
    nights.emplace_back(json_of(Milestone{id, pipeline.source.commit, pipeline.created_at}))["status"] =
        name_of(pipeline.status);
  }
  Json jobs = Json::array();
  for (auto& [key, row] : rows) {
    const auto [owner, stage] = overview.owner_and_stage(row.newest.id);
    jobs.push_back({{"name", row.newest.name},
                    {"recipe", key.recipe},
                    {"variant", key.variant ? Json(*key.variant) : Json()},
                    {"cluster", key.cluster},
                    {"owner", owner},
                    {"stage", stage},
                    {"earlier_names", std::move(row.earlier_names)},
                    {"cells", std::move(row.cells)}});
  }
  // Indenting 30,000 cells would double their size.
  return to_text(Json{{"nights", std::move(nights)},
                      {"earlier", earlier ? Json(*earlier) : Json()},
                      {"jobs", std::move(jobs)}}) +
         "\n";
}

std::string hosts_json(const store::Overview::Hosts& hosts) {
  Json list = Json::array();
  for (const auto& [key, record] : hosts) {
    std::map<std::string, int> by_category;
    Json latest = Json::array();
    for (const store::HostFailure& one : record.blamed) {
      ++by_category[std::string(name_of(one.category))];
      if (latest.size() == kFailuresAHost) continue;
      latest.push_back({{"pipeline", one.pipeline},
                        {"job", one.job},
                        {"attempt", one.attempt},
                        {"time", to_iso8601(one.time)},
                        {"category", name_of(one.category)},
                        {"summary", one.summary}});
    }
    const auto& exclusion = record.exclusion;
    list.push_back(
        {{"cluster", key.first},
         {"host", key.second},
         {"attempts", record.attempts},
         {"failed", record.failed},
         {"arose_here", by_category},
         {"latest", std::move(latest)},
         {"excluded",
          exclusion ? Json{{"until", to_iso8601(exclusion->until)}, {"reason", exclusion->reason}} : Json()}});
  }
  return document({{"hosts", list}});
}

}  // namespace meshci::report
