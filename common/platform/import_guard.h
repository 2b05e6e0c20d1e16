#pragma once

#include <string>

#include "common/core/origin.h"
#include "common/platform/files.h"

namespace meshci::platform {

// The text of import_guard.py, set to take from `own` whatever a Python would import from the origin.
std::string import_guard(const Origin& origin, const Path& own);

}  // namespace meshci::platform
