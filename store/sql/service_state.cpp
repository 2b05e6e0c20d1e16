#include "store/sql/service_state.h"

namespace meshci::store {

std::int64_t ServiceState::version() const {
  return database_.integer("PRAGMA data_version") + database_.integer("SELECT total_changes()");
}

std::optional<std::pair<std::int64_t, std::string>> ServiceState::started_under(const std::string& key) const {
  Statement row = database_.query("SELECT id, fingerprint FROM pipelines WHERE trigger_key = ?", key);
  if (!row.step()) return std::nullopt;
  std::pair<std::int64_t, std::string> found;
  row.read(found.first, found.second);
  return found;
}

std::vector<std::int64_t> ServiceState::own_running() const {
  return read_ids(database_.query(
      "SELECT id FROM pipelines WHERE started_by IS NOT NULL AND NOT followed_up AND status = 'running'"));
}

std::vector<std::int64_t> ServiceState::to_follow_up() const {
  return read_ids(
      database_.query("SELECT id FROM pipelines INDEXED BY pipelines_in_service "
                      "WHERE started_by IS NOT NULL AND NOT followed_up AND status != 'running' ORDER BY id"));
}

void ServiceState::mark_followed_up(std::int64_t pipeline_id) const {
  database_.run("UPDATE pipelines SET followed_up = 1 WHERE id = ?", pipeline_id);
}

bool ServiceState::has_just_run(const Line& line, const std::string& commit) const {
  return database_
      .query(
          "SELECT 1 FROM (SELECT commit_sha, status FROM history WHERE branch = ? AND project = ? AND scope = ? "
          "AND whole AND chosen_cluster = '' AND NOT dirty ORDER BY position DESC LIMIT 1) "
          "WHERE commit_sha = ? AND status != 'cancelled'",
          line.branch, line.project, line.scope, commit)
      .step();
}

void ServiceState::keep_schedules(const std::set<std::string>& keys, Time now) const {
  Transaction transaction(database_);
  std::vector<std::string> known;
  for (Statement row = database_.query("SELECT key FROM schedules"); row.step();) row.read(known.emplace_back());
  for (const std::string& key : known) {
    if (!keys.contains(key)) database_.run("DELETE FROM schedules WHERE key = ?", key);
  }
  for (const std::string& key : keys) database_.run("INSERT OR IGNORE INTO schedules VALUES (?, ?)", key, now);
  transaction.commit();
}

std::optional<Time> ServiceState::schedule_since(const std::string& key) const {
  std::optional<Time> since;
  if (Statement row = database_.query("SELECT since FROM schedules WHERE key = ?", key); row.step()) row.read(since);
  return since;
}

void ServiceState::advance_schedule(const std::string& key, Time since) const {
  database_.run("UPDATE schedules SET since = ? WHERE key = ?", since, key);
}

void ServiceState::forget_feed_before(Time time) const { database_.run("DELETE FROM feed WHERE time < ?", time); }

}  // namespace meshci::store
