#include "common/core/json.h"
#include "store/sql/store.h"

namespace meshci::store {

// A pull request's code can print any fault, so it speaks against no host.
std::vector<Visit> Store::visits_since(Time since) const {
  Statement row = database_.query(
      "SELECT project, cluster, name, a.ended_at, placement, diagnosis FROM attempts a JOIN jobs j ON j.id = job_id "
      "JOIN pipelines p ON p.id = pipeline_id WHERE a.ended_at >= ? AND a.status != 'cancelled' "
      "AND purpose != 'pull_request' ORDER BY a.ended_at",
      since);
  std::vector<Visit> visits;
  std::optional<std::string> diagnosis;
  for (std::string placement; row.step();) {
    Visit& visit = visits.emplace_back();
    row.read(visit.project, visit.cluster, visit.job, visit.ended_at, placement, diagnosis);
    visit.hosts = decode<Placement>(placement).hosts;
    if (diagnosis) visit.diagnosis = decode<Diagnosis>(*diagnosis);
  }
  return visits;
}

void Store::note_exclusion(std::int64_t pipeline_id, const Exclusion& exclusion) {
  database_.run("REPLACE INTO exclusions (pipeline_id, cluster, host, until, reason) VALUES (?, ?, ?, ?, ?)",
                pipeline_id, exclusion.cluster, exclusion.host, exclusion.until, exclusion.reason);
}

std::vector<Exclusion> Store::exclusions_of(const Pipeline& pipeline) const {
  Statement row = database_.query(
      "SELECT cluster, host, until, reason FROM exclusions WHERE pipeline_id = ? ORDER BY cluster, host", pipeline.id);
  std::vector<Exclusion> exclusions;
  while (row.step()) {
    Exclusion& exclusion = exclusions.emplace_back(Exclusion{.project = pipeline.project});
    row.read(exclusion.cluster, exclusion.host, exclusion.until, exclusion.reason);
  }
  return exclusions;
}

std::optional<std::string> Store::last_commit(const std::string& project, const std::string& scope) const {
  Statement row = database_.query(R"sql(
WITH ended AS (SELECT * FROM history WHERE project = ? AND scope = ? AND commit_sha != '' AND status IN ('passed', 'failed'))
SELECT commit_sha FROM ended WHERE branch = (SELECT branch FROM ended ORDER BY created_at DESC LIMIT 1)
ORDER BY position DESC LIMIT 1
)sql",
                                  project, scope);
  std::optional<std::string> commit;
  if (row.step()) row.read(commit);
  return commit;
}

std::vector<std::chrono::microseconds> Store::passing_times(const Plan& plan, const PlannedJob& job, int limit) const {
  Statement row = database_.query(R"sql(
SELECT a.ended_at - started_at FROM history p CROSS JOIN jobs j INDEXED BY jobs_by_recipe ON pipeline_id = p.id
CROSS JOIN attempts a ON job_id = j.id AND a.status = 'passed' AND started_at IS NOT NULL
WHERE recipe = ? AND variant IS ? AND cluster = ? AND project = ? AND scope = ? AND json_extract(plan, '$.nodes') = ?
ORDER BY p.created_at DESC LIMIT ?
)sql",
                                  job.recipe, job.variant, job.cluster, plan.project, plan.scope, job.nodes, limit);
  std::vector<std::chrono::microseconds> times;
  for (std::int64_t microseconds = 0; row.step(); times.emplace_back(microseconds)) row.read(microseconds);
  return times;
}

}  // namespace meshci::store
