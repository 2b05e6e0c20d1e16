#include "store/sql/timeline.h"

namespace meshci::store {
namespace {

std::optional<std::int64_t> id_in(Statement row) {
  std::optional<std::int64_t> id;
  if (row.step()) row.read(id);
  return id;
}

}  // namespace

std::optional<std::int64_t> Timeline::last_pipeline() const {
  return id_in(database_.query("SELECT id FROM pipelines WHERE purpose != 'bisection' ORDER BY id DESC LIMIT 1"));
}

std::optional<std::int64_t> Timeline::latest_run(const Line& line, Dirty dirty) const {
  return id_in(database_.query(R"sql(
SELECT id FROM history WHERE scope = coalesce(?3, scope) AND dirty <= ?4 AND (branch, project) = (
  SELECT branch, project FROM history
  WHERE branch = coalesce(?1, branch) AND project = coalesce(?2, project) AND scope = coalesce(?3, scope)
  ORDER BY created_at DESC LIMIT 1)
ORDER BY position DESC LIMIT 1
)sql",
                               line.branch, line.project, line.scope, static_cast<int>(dirty == Dirty::counted)));
}

std::optional<std::int64_t> Timeline::latest_night(const Line& line) const {
  return id_in(database_.query(R"sql(
SELECT id FROM history WHERE ended_at IS NOT NULL AND (branch, project, scope) = (
  SELECT branch, project, scope FROM history WHERE ended_at IS NOT NULL
  AND branch = coalesce(?, branch) AND project = coalesce(?, project) AND scope = coalesce(?, scope)
  ORDER BY whole DESC, created_at DESC LIMIT 1)
ORDER BY whole DESC, status = 'cancelled', position DESC LIMIT 1
)sql",
                               line.branch, line.project, line.scope));
}

std::optional<std::int64_t> Timeline::night_of_day(const PipelineHeader& like, Time start) const {
  return id_in(database_.query(R"sql(
SELECT id FROM history WHERE ended_at IS NOT NULL AND project = ? AND scope = ? AND branch = ?
AND created_at >= ? AND created_at < ? ORDER BY whole DESC, dirty, status = 'cancelled', position DESC LIMIT 1
)sql",
                               like.project, like.scope, like.source.branch, start, start + std::chrono::days(1)));
}

std::vector<Milestone> Timeline::nights_at(const std::string& hash, const Line& line) const {
  Statement row = database_.query(R"sql(
SELECT id, commit_sha FROM (
  SELECT id, commit_sha, row_number() OVER (PARTITION BY commit_sha
    ORDER BY scope IS ?3 DESC, whole DESC, status = 'cancelled', branch IS ?4 DESC, created_at DESC) AS place
  FROM history WHERE substr(commit_sha, 1, length(?1)) = ?1 AND project = coalesce(?2, project)
  AND ended_at IS NOT NULL AND NOT dirty)
WHERE place = 1
)sql",
                                  hash, line.project, line.scope, line.branch);
  std::vector<Milestone> found;
  for (Milestone one; row.step(); found.push_back(one)) row.read(one.pipeline, one.commit);
  return found;
}

std::int64_t Timeline::news_since(const PipelineHeader& pipeline) const {
  const Source& source = pipeline.source;
  const std::int64_t previous = milestone(pipeline.id).position - 1;
  if (!source.whole || !source.makes_history()) return previous;
  return id_in(database_.query(R"sql(
SELECT position FROM history WHERE project = ? AND branch = ? AND position <= ? AND scope = ? AND chosen_cluster = ?
  AND whole AND NOT dirty AND status != 'cancelled'
ORDER BY position DESC LIMIT 1
)sql",
                               pipeline.project, source.branch, previous, pipeline.scope, source.cluster))
      .value_or(previous);
}

std::optional<std::int64_t> Timeline::last_before_next_run(const PipelineHeader& pipeline) const {
  return id_in(database_.query(R"sql(
SELECT id FROM pipelines WHERE project = ?1 AND branch = ?2 AND position = (
  SELECT position - 1 FROM history WHERE project = ?1 AND branch = ?2 AND scope = ?3
  AND position > (SELECT position FROM pipelines WHERE id = ?4) ORDER BY position LIMIT 1)
)sql",
                               pipeline.project, pipeline.source.branch, pipeline.scope, pipeline.id));
}

Milestone Timeline::milestone(std::int64_t pipeline_id) const {
  Milestone found{.pipeline = pipeline_id};
  Statement row = database_.query("SELECT commit_sha, created_at, position FROM pipelines WHERE id = ?", pipeline_id);
  if (row.step()) row.read(found.commit, found.time, found.position);
  return found;
}

std::map<std::int64_t, Milestone> Timeline::milestones_of(const std::vector<Series>& all) const {
  std::map<std::int64_t, Milestone> milestones;
  for (const Series& series : all) {
    for (const std::int64_t id : series.pipelines) {
      if (!milestones.contains(id)) milestones[id] = milestone(id);
    }
  }
  return milestones;
}

std::optional<std::string> Timeline::last_commit(const std::string& project, const std::string& scope) const {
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

int Timeline::nights_since(const std::string& project, const std::string& scope, const std::string& branch,
                           std::int64_t pipeline_id) const {
  Statement row = database_.query(
      "SELECT count(*) FROM history WHERE position > coalesce((SELECT position FROM pipelines WHERE id = ?), 0) "
      "AND project = ? AND scope = ? AND branch = ? AND whole AND NOT dirty",
      pipeline_id, project, scope, branch);
  int count = 0;
  if (row.step()) row.read(count);
  return count;
}

}  // namespace meshci::store
