#include "server/report/overview.h"

#include "server/report/document_codec.h"

namespace meshci::store {

void fields(const Branch& it, auto&& field) { MESHCI_FIELDS(it, project, scope, branch, latest); }

}  // namespace meshci::store

namespace meshci::report {
namespace {

std::string cell_of(const store::JobInShort& job) {
  std::string cell(name_of(job.status));
  if (job.cause) cell.append(":").append(name_of(*job.cause));
  return cell;
}

}  // namespace

NightsDocument nights_document(const store::Store& store, const std::vector<std::int64_t>& pipelines,
                               std::optional<std::int64_t> earlier) {
  NightsDocument document{.earlier = earlier};
  std::map<JobKey, JobNights> rows;
  for (const std::int64_t id : pipelines) {
    const PipelineHeader pipeline = store.pipelines.header(id).value();
    std::map<std::int64_t, Excused> excused;
    for (const store::ExcusedJob& job : store.overview.excused_in(pipeline)) excused[job.id] = job.why;
    for (const store::JobInShort& job : store.overview.jobs_of(id)) {
      const auto [place, is_new] = rows.try_emplace(job.key);
      JobNights& row = place->second;
      if (is_new) {
        row.newest = job;
        std::tie(row.owner, row.stage) = store.overview.owner_and_stage(job.id);
        row.cells.resize(pipelines.size());
      }
      row.cells[document.nights.size()] = cell_of(job);
      if (job.name != row.newest.name) row.earlier_names.emplace_back(std::to_string(id), job.name);
      if (excused.contains(job.id)) row.excused.emplace_back(std::to_string(id), excused.at(job.id));
    }
    document.nights.push_back({{id, pipeline.source.commit, pipeline.created_at}, pipeline.status});
  }
  document.jobs.reserve(rows.size());
  for (auto& entry : rows) document.jobs.push_back(std::move(entry.second));
  return document;
}

void fields(const Night& it, auto&& field) {
  fields(it.where, field);
  field("status", it.status);
}

void fields(const JobNights& it, auto&& field) {
  field("name", it.newest.name);
  fields(it.newest.key, field);
  MESHCI_FIELDS(it, owner, stage);
  field("earlier_names", JsonObject<std::string>{it.earlier_names});
  field("excused", JsonObject<Excused>{it.excused});
  field("cells", it.cells);
}

void fields(const NightsDocument& it, auto&& field) { MESHCI_FIELDS(it, nights, earlier, jobs); }

void fields(const CommitsDocument& it, auto&& field) {
  field("total", it.suspects ? std::optional(it.suspects->total) : std::nullopt);
  field("commits", it.suspects.value_or(Suspects()).commits);
}

MESHCI_API_DOCUMENT(BranchList);
MESHCI_API_DOCUMENT(CommitsDocument);
MESHCI_API_DOCUMENT(NightsDocument);

}  // namespace meshci::report
