#include "store/sql/backup.h"

#include <fcntl.h>

#include <sqlite3.h>

#include "common/platform/tree.h"
#include "store/sql/copies.h"
#include "store/sql/schema.h"

namespace meshci::store {
namespace {

namespace fs = std::filesystem;

// A log only grows, so one that is copied after the database has all that the database lists.
std::int64_t copy_logs(const platform::Path& from, const platform::Path& to) {
  std::int64_t files = 0;
  if (!fs::is_directory(from)) return files;
  fs::create_directory(to);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const platform::Path copy = to / entry.path().filename();
    try {
      files += entry.is_directory() ? copy_logs(entry, copy) : static_cast<int>(fs::copy_file(entry, copy));
    } catch (const fs::filesystem_error&) {
      if (fs::exists(entry.path())) throw;  // Otherwise retention has just removed it.
    }
  }
  return files;
}

std::int64_t lost_logs(const Database& database, const StateDir& state) {
  std::int64_t lost = 0;
  Statement row = database.query(
      "SELECT key, max(file_offset + size) FROM log_frames JOIN attempts ON id = attempt_id GROUP BY id");
  for (std::pair<std::string, std::int64_t> log; row.step();) {
    row.read(log.first, log.second);
    std::error_code error;
    if (std::cmp_less(fs::file_size(state.log(log.first), error), log.second) || error) ++lost;
  }
  return lost;
}

Result<Copied> copy_state(const Database& database, const StateDir& from, const StateDir& to,
                          std::optional<Time> end_unfinished_at) {
  std::error_code error;
  if (platform::is_within(platform::real_path(to.path), platform::real_path(from.path)))
    return fail({to.path, 0, "this is inside what is being copied", "name a folder elsewhere"});
  if (fs::exists(to.path, error) && (!fs::is_directory(to.path, error) || !fs::is_empty(to.path, error)))
    return fail({to.path, 0, "something is here already",
                 "name a new folder, which for a restore is --state: nothing is ever overwritten"});
  if (fs::create_directories(to.path, error); error)
    return fail({to.path, 0, "cannot make this folder: " + error.message(), "name another"});
  fs::permissions(to.path, fs::perms::owner_all);
  platform::mark_as_own(to.path);
  const platform::Path part = to.path / "unfinished.db";
  Copied copied;
  {
    const Database copy(part, Database::Mode::read_write);
    database.copy_to(copy);
    copied = {copy.integer("SELECT count(*) FROM pipelines"),
              copy.integer("SELECT count(*) FROM pipelines WHERE status = 'running'")};
    if (end_unfinished_at) {
      if (const auto migrated = migrate(copy, migrations()); !migrated) return fail(migrated.error());
      end_unfinished(copy, *end_unfinished_at);
    }
  }
  copied.log_files = copy_logs(from.logs(), to.logs());
  ::syncfs(platform::open_file(to.path, O_RDONLY).get());
  fs::rename(part, to.database());
  return copied;
}

}  // namespace

Result<Copied> back_up(const Store& store, const platform::Path& folder) {
  if (!fs::exists(store.state().database()))
    return fail({store.state().path, 0, "nothing is stored here", "name the state directory with --state"});
  return copy_state(store.database(), store.state(), {folder}, std::nullopt);
}

Result<Copied> restore(const platform::Path& backup, const platform::Path& state, bool despite_lost_logs, Time now) {
  const StateDir from{fs::absolute(backup)};
  std::error_code error;
  if (!fs::exists(from.database(), error))
    return fail({backup, 0, "this is not a finished backup", "name a folder that `meshci backup` wrote"});
  const InputError damaged{from.database(), 0, "this database is damaged", "restore another backup"};
  try {
    const bool is_in_use = fs::exists(from.database().string() + "-wal");
    const Database database(from.database(), is_in_use ? Database::Mode::read_only : Database::Mode::frozen);
    if (const auto version = check_version(database, migrations()); !version) return fail(version.error());
    if (database.integer("SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'") > 0)
      return fail(damaged);
    if (const std::int64_t lost = lost_logs(database, from); lost > 0 && !despite_lost_logs)
      return fail({from.logs(), 0, std::to_string(lost) + " of the backup's logs are missing or cut short",
                   "restore another, or give --force to do without them"});
    return copy_state(database, from, {state}, now);
  } catch (const DatabaseError& fault) {
    if (fault.code() != SQLITE_CORRUPT && fault.code() != SQLITE_NOTADB) throw;
    return fail(damaged);
  }
}

}  // namespace meshci::store
