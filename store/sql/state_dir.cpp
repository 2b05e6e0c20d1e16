#include "store/sql/state_dir.h"

#include <cerrno>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>
#include <sqlite3.h>

#include "common/platform/tree.h"
#include "store/sql/schema.h"

namespace meshci::store {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUseAnother = "name another folder with --state";

bool is_writable(const platform::Path& path) { return ::access(path.c_str(), W_OK) == 0 || errno == ENOENT; }

Result<void> check_folder(const StateDir& state, Access access) {
  std::error_code error;
  const fs::file_status status = fs::status(state.path, error);
  if (fs::exists(status) && !fs::is_directory(status)) {
    return fail({state.path, 0, "the state directory is a file", kUseAnother});
  }
  if (!fs::status_known(status) || (fs::exists(status) && ::access(state.path.c_str(), R_OK | X_OK) != 0)) {
    return fail(
        {state.path, 0, "the state directory cannot be read", fmt::format("check its owner, or {}", kUseAnother)});
  }
  if (access == Access::read || (access == Access::write && !fs::exists(status))) return {};

  platform::Path nearest = state.path;
  while (!fs::exists(nearest)) nearest = nearest.parent_path();
  if (const auto kind = platform::network_file_system(nearest)) {
    return fail({state.path, 0, fmt::format("the state directory is on {}, where SQLite's locks are not safe", *kind),
                 "name a folder on a local disk with --state, or set XDG_STATE_HOME to one"});
  }
  if (error = create_private_folder(state.path); error) {
    return fail({state.path, 0, "cannot make the state directory: " + error.message(), kUseAnother});
  }
  for (const platform::Path& path :
       {state.path, state.database(), state.driver_lock(), state.logs(), state.default_work_dir()}) {
    if (is_writable(path)) continue;
    return fail({path, 0, "the state directory is read-only", fmt::format("make it writable, or {}", kUseAnother)});
  }
  platform::mark_as_own(state.path);
  return {};
}

// Changing the journal mode ignores the busy timeout, and two first runs can start together.
void use_write_ahead_log(const Database& database) {
  constexpr int kTries = 500;
  for (int tries = 1;; ++tries) {
    try {
      return database.execute("PRAGMA journal_mode = WAL");
    } catch (const DatabaseError& error) {
      if (error.code() != SQLITE_BUSY || tries == kTries) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

Database::Mode mode_for(const StateDir& state) {
  if (is_writable(state.path) && is_writable(state.database())) return Database::Mode::read_write;
  return fs::exists(state.database().string() + "-wal") ? Database::Mode::read_only : Database::Mode::frozen;
}

Result<Database> open_checked(const StateDir& state, Access access) {
  const bool is_absent = access != Access::create && !fs::exists(state.database());
  const Database::Mode mode = is_absent ? Database::Mode::read_write : mode_for(state);
  Database database(is_absent ? ":memory:" : state.database(), mode);
  const auto version = check_version(database, migrations());
  if (!version) return fail(version.error());
  if (!is_absent) make_private(state);

  if (*version < std::ssize(migrations())) {
    if (mode == Database::Mode::read_write) {
      use_write_ahead_log(database);
    } else {
      database = database.temporary_copy();  // Only a reader gets this far.
    }
    if (const auto migrated = migrate(database, migrations()); !migrated) return fail(migrated.error());
  }
  // Syncing is FULL, since an attempt must be on the disk before it is submitted. Only the driver checkpoints.
  database.execute("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0");
  return database;
}

}  // namespace

Result<platform::Path> default_state_path() {
  // By its specification, XDG_STATE_HOME counts only if it is absolute.
  if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state == '/') {
    return platform::Path(state) / "meshci";
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') {
    return platform::Path(home) / ".local/state/meshci";
  }
  return fail({.message = "neither XDG_STATE_HOME nor HOME is set", .fix = "name a folder with --state"});
}

Result<Database> open_database(const StateDir& state, Access access) {
  if (const auto usable = check_folder(state, access); !usable) return fail(usable.error());
  try {
    return open_checked(state, access).map_error([&](InputError error) {
      error.file = state.database();
      return error;
    });
  } catch (const DatabaseError& error) {
    if (error.code() != SQLITE_NOTADB) throw;
    return fail({state.database(), 0, "this is not a meshci database", kUseAnother});
  }
}

}  // namespace meshci::store
