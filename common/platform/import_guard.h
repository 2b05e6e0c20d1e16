#pragma once

#include <string>
#include <vector>

#include "common/core/launch.h"
#include "common/platform/files.h"

namespace meshci::platform {

// The text of import_guard.py, set to take from `own` whatever a Python would import from the origin.
std::string import_guard(const Origin& origin, const Path& own);

// origin.cpp
// `own_folders` are meshci's, any of which may lie inside the tree.
Origin origin_of(const Path& tree, const std::vector<Path>& own_folders = {});

// A list such as PATH, in which each folder of the origin is replaced by the same folder of `own`.
std::string redirected(const std::string& folders, const Origin& origin, const Path& own);

}  // namespace meshci::platform
