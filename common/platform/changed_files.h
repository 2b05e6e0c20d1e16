#pragma once

#include "common/platform/files.h"

namespace meshci::platform {

// Removes from the folder `copy` all that is still as in `original`, and the caches that tools made in it. What is
// left was added or changed. Returns whether anything is. It follows no link, and like remove_tree it never throws.
bool keep_only_changes(const Path& copy, const Path& original);

}  // namespace meshci::platform
