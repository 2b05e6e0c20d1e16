#include "store/sql/spare_statements.h"

#include <map>
#include <mutex>
#include <unordered_map>

#include <sqlite3.h>

namespace meshci::store::spares {
namespace {

constexpr std::size_t kMostSpares = 200;

// A key is its statement's own text.
using Spares = std::unordered_map<std::string_view, sqlite3_stmt*>;

struct SparesByConnection {
  std::mutex mutex;
  std::map<sqlite3*, Spares> by_connection;
};

SparesByConnection& all_spares() {
  static auto* const all = new SparesByConnection;  // Never destroyed, since a thread's connection can outlive main.
  return *all;
}

}  // namespace

void open_spares(sqlite3* connection) {
  const std::scoped_lock lock(all_spares().mutex);
  all_spares().by_connection[connection];
}

int close(sqlite3* connection) {
  std::unique_lock lock(all_spares().mutex);
  const auto spares = all_spares().by_connection.extract(connection);
  lock.unlock();
  if (spares) {
    for (const auto& spare : spares.mapped()) sqlite3_finalize(spare.second);
  }
  return sqlite3_close_v2(connection);
}

sqlite3_stmt* take(sqlite3* connection, std::string_view sql) {
  const std::scoped_lock lock(all_spares().mutex);
  const auto spare = all_spares().by_connection.at(connection).extract(sql);
  return spare ? spare.mapped() : nullptr;
}

int give_back(sqlite3_stmt* statement) {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
  // Some pragmas do their work as they are prepared.
  if (const std::string_view sql = sqlite3_sql(statement); !sql.starts_with("PRAGMA")) {
    const std::scoped_lock lock(all_spares().mutex);
    const auto spares = all_spares().by_connection.find(sqlite3_db_handle(statement));
    if (spares != all_spares().by_connection.end() && spares->second.size() < kMostSpares &&
        spares->second.emplace(sql, statement).second)
      return SQLITE_OK;
  }
  return sqlite3_finalize(statement);
}

}  // namespace meshci::store::spares
