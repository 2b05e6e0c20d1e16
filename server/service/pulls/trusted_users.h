#pragma once

// Trust goes by an account's id. A name can be given up, and a stranger can then take it.

#include <set>

#include "server/service/tasks.h"

namespace meshci::service {

// The ids of the `trusted` list. A name without one is looked up once, and not again until it has been off the list.
std::set<std::int64_t> trusted_ids(const TaskContext& context, const Forge& forge);

bool is_trusted(const TaskContext& context, const Forge& forge, const User& user);

}  // namespace meshci::service
