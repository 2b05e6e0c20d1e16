#include "store/sql/acceptances.h"

namespace meshci::store {

void Acceptances::add(const Acceptance& acceptance) {
  database_.run("INSERT INTO acceptances (job_id, golden, who, why, time) VALUES (?, ?, ?, ?, ?)", acceptance.job_id,
                acceptance.golden, acceptance.who, acceptance.why, acceptance.time);
}

std::vector<Acceptance> Acceptances::all() const {
  Statement row = database_.query(
      "SELECT project, name, j.id, p.id, commit_sha, created_at, golden, who, why, time FROM acceptances a "
      "JOIN jobs j ON j.id = job_id JOIN pipelines p ON p.id = pipeline_id ORDER BY a.id DESC");
  std::vector<Acceptance> all;
  while (row.step()) {
    Acceptance& one = all.emplace_back();
    row.read(one.project, one.job, one.job_id, one.run.pipeline, one.run.commit, one.run.time, one.golden, one.who,
             one.why, one.time);
  }
  return all;
}

std::optional<AcceptedRun> Acceptances::latest(const PipelineHeader& pipeline, const JobKey& key) const {
  Statement row = database_.query(R"sql(
SELECT j.id, p.id, commit_sha, created_at, position, time
FROM acceptances a CROSS JOIN jobs j ON j.id = job_id CROSS JOIN history p ON p.id = pipeline_id
WHERE project = ? AND scope = ? AND branch = ? AND recipe = ? AND variant IS ? AND cluster = ?
AND position <= coalesce((SELECT position FROM pipelines WHERE id = ?), position) ORDER BY a.id DESC LIMIT 1
)sql",
                                  pipeline.project, pipeline.scope, pipeline.source.branch, key.recipe, key.variant,
                                  key.cluster, pipeline.id);
  if (!row.step()) return std::nullopt;
  AcceptedRun found;
  row.read(found.job_id, found.run.pipeline, found.run.commit, found.run.time, found.run.position, found.time);
  return found;
}

}  // namespace meshci::store
