#pragma once

// Preparing a statement costs more than running most, so each connection keeps those that it has finished with.

#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace meshci::store::spares {

void open_spares(sqlite3* connection);
// Finalizes its spares and closes it, as sqlite3_close_v2 does.
int close(sqlite3* connection);

// Returns null if there is none.
sqlite3_stmt* take(sqlite3* connection, std::string_view sql);
// Call this in place of sqlite3_finalize.
int give_back(sqlite3_stmt* statement);

}  // namespace meshci::store::spares
