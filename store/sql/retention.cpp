#include "store/sql/retention.h"

namespace meshci::store {

// A pipeline that is about to end counts as a later failure already, since that is when this is asked.
std::vector<std::int64_t> Retention::with_old_snapshots(Time before) const {
  return read_ids(database_.query(R"sql(
WITH kept AS MATERIALIZED (
  SELECT id, project, scope, purpose, ended_at,
         EXISTS (SELECT 1 FROM jobs WHERE pipeline_id = pipelines.id AND status = 'failed') AS has_failed
  FROM pipelines INDEXED BY pipelines_with_snapshots WHERE NOT snapshot_removed
)
SELECT id FROM kept WHERE ended_at IS NOT NULL
AND (ended_at < ? OR id NOT IN (SELECT max(id) FROM kept WHERE has_failed GROUP BY project, scope, purpose))
)sql",
                                  before));
}

std::vector<std::int64_t> Retention::with_old_files(Time before, bool only_served) const {
  return read_ids(database_.query(R"sql(
SELECT id FROM pipelines WHERE ended_at < ? AND NOT files_removed AND (NOT ? OR started_by IS NOT NULL
  OR bisection_id IN (SELECT id FROM bisections WHERE json_extract(record, '$.served'))) ORDER BY id
)sql",
                                  before, static_cast<int>(only_served)));
}

std::vector<std::int64_t> Retention::with_old_logs(Time before) const {
  return read_ids(
      database_.query("SELECT id FROM pipelines WHERE ended_at < ? AND NOT logs_removed ORDER BY id", before));
}

bool Retention::knows_key(const std::string& pipeline_key) const {
  return database_.query("SELECT 1 FROM pipelines WHERE key = ?", pipeline_key).step();
}

void Retention::mark_snapshots_removed(const std::vector<std::int64_t>& pipeline_ids) const {
  if (pipeline_ids.empty()) return;
  Transaction transaction(database_);
  for (const std::int64_t id : pipeline_ids)
    database_.run("UPDATE pipelines SET snapshot_removed = 1 WHERE id = ?", id);
  transaction.commit();
}

void Retention::mark_files_removed(std::int64_t pipeline_id) const {
  database_.run("UPDATE pipelines SET files_removed = 1, snapshot_removed = 1 WHERE id = ?", pipeline_id);
}

void Retention::forget_logs(std::int64_t pipeline_id) const {
  Transaction transaction(database_);
  for (const std::string table : {"log_frames", "samples", "rank_peaks", "attempt_code"}) {
    database_.run(
        "DELETE FROM " + table +
            " WHERE attempt_id IN (SELECT a.id FROM jobs j JOIN attempts a ON job_id = j.id WHERE pipeline_id = ?)",
        pipeline_id);
  }
  database_.run("UPDATE pipelines SET logs_removed = 1 WHERE id = ?", pipeline_id);
  transaction.commit();
}

}  // namespace meshci::store
