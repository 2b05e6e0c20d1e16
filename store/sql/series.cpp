#include <algorithm>

#include "store/sql/attempts.h"
#include "store/sql/runs.h"

namespace meshci::store {
namespace {

constexpr const char* kAddSeries = R"sql(
INSERT OR IGNORE INTO series (project, branch, scope, recipe, variant, cluster, metric)
SELECT project, branch, scope, recipe, coalesce(variant, ''), cluster, ?2
FROM attempts a JOIN jobs j ON j.id = job_id JOIN pipelines p ON p.id = pipeline_id WHERE a.id = ?1
)sql";

constexpr const char* kAddPoint = R"sql(
REPLACE INTO points (series_id, pipeline_id, value)
SELECT s.id, p.id, ?3 FROM attempts a JOIN jobs j ON j.id = job_id JOIN pipelines p ON p.id = pipeline_id
JOIN series s ON (s.project, s.branch, s.scope, s.recipe, s.variant, s.cluster, s.metric)
               = (p.project, p.branch, p.scope, j.recipe, coalesce(j.variant, ''), j.cluster, ?2)
WHERE a.id = ?1
)sql";

}  // namespace

void Attempts::add_points(std::int64_t attempt_id, const Measurements& measurements) {
  if (measurements.empty()) return;
  Statement add_series = database_.query(kAddSeries);
  Statement add_point = database_.query(kAddPoint);
  for (const auto& [metric, value] : measurements) {
    add_series.bind(attempt_id, metric).step();
    add_point.bind(attempt_id, metric, value).step();
  }
}

std::vector<Series> Runs::series_of(const PipelineHeader& pipeline, const JobKey& key, int limit) const {
  const Transaction snapshot(database_, Transaction::Kind::read);
  Statement row = database_.query(
      "SELECT id, metric FROM series WHERE project = ? AND branch = ? AND scope = ? AND recipe = ? AND variant = ? "
      "AND cluster = ? ORDER BY metric",
      pipeline.project, pipeline.source.branch, pipeline.scope, key.recipe, key.variant.value_or(""), key.cluster);
  Statement point = database_.query(R"sql(
SELECT p.id, value, position FROM history p CROSS JOIN points ON series_id = ? AND pipeline_id = p.id
WHERE project = ? AND branch = ? AND position <= coalesce((SELECT position FROM pipelines WHERE id = ?), 9e18)
ORDER BY position DESC LIMIT ?
)sql");
  std::vector<Series> all;
  for (std::int64_t id = 0; row.step();) {
    Series series{.key = key};
    row.read(id, series.metric);
    for (point.bind(id, pipeline.project, pipeline.source.branch, pipeline.id, limit); point.step();) {
      point.read(series.pipelines.emplace_back(), series.values.emplace_back(), series.positions.emplace_back());
    }
    std::ranges::reverse(series.pipelines);
    std::ranges::reverse(series.values);
    std::ranges::reverse(series.positions);
    if (!series.values.empty()) all.push_back(std::move(series));
  }
  return all;
}

std::vector<JobPlace> Runs::failures_of(const PipelineHeader& pipeline, const JobKey& key, std::int64_t first,
                                        int limit) const {
  Statement row = database_.query(R"sql(
SELECT p.id, commit_sha, created_at, position, j.id
FROM history p CROSS JOIN jobs j INDEXED BY jobs_by_recipe ON pipeline_id = p.id
WHERE project = ? AND branch = ? AND scope = ? AND recipe = ? AND variant IS ? AND cluster = ? AND NOT dirty
AND j.status = 'failed' AND position BETWEEN ? AND (SELECT position FROM pipelines WHERE id = ?)
ORDER BY position DESC LIMIT ?
)sql",
                                  pipeline.project, pipeline.source.branch, pipeline.scope, key.recipe, key.variant,
                                  key.cluster, first, pipeline.id, limit);
  std::vector<JobPlace> found;
  for (JobPlace one; row.step(); found.push_back(one))
    row.read(one.where.pipeline, one.where.commit, one.where.time, one.where.position, one.job_id);
  return found;
}

}  // namespace meshci::store
