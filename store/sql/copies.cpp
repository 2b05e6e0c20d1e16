#include "store/sql/copies.h"

namespace meshci::store {
namespace {

std::string home_of(const Database& database) {
  std::string home;
  if (Statement row = database.query("SELECT path FROM home"); row.step()) row.read(home);
  return home;
}

// A folder that may not be looked at is taken to exist.
bool is_another_state(const StateDir& other, const StateDir& own) {
  std::error_code error;
  if (!std::filesystem::exists(other.database(), error)) return static_cast<bool>(error);
  return !std::filesystem::equivalent(other.path, own.path, error);
}

}  // namespace

void end_unfinished(const Database& database, Time now) {
  database.execute(R"sql(
UPDATE jobs SET status = 'cancelled' WHERE status IN ('queued', 'running');
UPDATE attempts SET status = 'cancelled', ended_at = coalesce(started_at, created_at) WHERE ended_at IS NULL;
UPDATE bisections SET record = json_set(record, '$.status', 'cancelled') WHERE json_extract(record, '$.status') = 'running';
)sql");
  database.run("UPDATE pipelines SET status = 'cancelled', ended_at = ?, followed_up = 1 WHERE status = 'running'",
               now);
}

void note_location(const Database& database, const StateDir& state, Time now) {
  if (home_of(database) == state.path) return;
  Transaction transaction(database);
  // It is read again, since another process may have got here first.
  if (const std::string home = home_of(database); !home.empty() && is_another_state({home}, state)) {
    end_unfinished(database, now);
    database.run("UPDATE pipelines SET copied_from = ? WHERE copied_from IS NULL", home);
  }
  database.run("UPDATE home SET path = ?", state.path.string());
  transaction.commit();
}

std::optional<std::string> original_of(const Database& database, std::int64_t pipeline_id) {
  std::optional<std::string> original;
  Statement row = database.query("SELECT copied_from FROM pipelines WHERE id = ?", pipeline_id);
  if (row.step()) row.read(original);
  return original;
}

}  // namespace meshci::store
