#pragma once

#include <span>
#include <string_view>

#include "common/core/error.h"
#include "store/sql/database.h"

namespace meshci::store {

// Entry n takes a database from version n to version n + 1.
using Migrations = std::span<const std::string_view>;

Migrations migrations();

// Fails, having changed nothing, if the database is another program's or newer than `known`. Returns its version.
Result<int> check_version(const Database& database, Migrations known);

// Applies what is missing, all or nothing.
Result<void> migrate(const Database& database, Migrations known);

}  // namespace meshci::store
