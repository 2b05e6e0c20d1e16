#pragma once

#include <optional>

#include "common/platform/files.h"

namespace meshci::platform {

// Takes the exclusive lock on `path`, creating the file, or returns nothing if it is held. The lock lasts until every
// copy of the descriptor is closed, so it dies with its holders, however they die.
std::optional<Descriptor> try_lock(const Path& path);

// Whether some process holds that lock. For an instant this makes try_lock fail, so its callers try again later.
bool is_locked(const Path& path);

}  // namespace meshci::platform
