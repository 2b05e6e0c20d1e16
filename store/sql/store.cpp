#include "store/sql/store.h"

#include "common/platform/clock.h"
#include "store/sql/copies.h"

namespace meshci::store {

Result<Store> Store::open(const platform::Path& path, Access access) {
  std::error_code unreachable;
  StateDir state{std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreachable)};
  if (unreachable) state.path = std::filesystem::absolute(path);  // Opening it says why.
  auto database = open_database(state, access);
  if (!database) return fail(database.error());
  if (access != Access::read) note_location(*database, state, platform::now());
  return Store(std::make_unique<const Connection>(Connection{std::move(state), std::move(*database)}));
}

void Store::take_over_checkpoints() { connection_->database.execute("PRAGMA wal_autocheckpoint = 1000"); }

std::int64_t Tables::intern(const std::string& text) {
  std::int64_t id = 0;
  if (Statement row = database_.query("SELECT id FROM texts WHERE text = ?", text); row.step()) row.read(id);
  return id != 0 ? id : database_.insert("INSERT INTO texts (text) VALUES (?)", text);
}

}  // namespace meshci::store
