#pragma once

// Makes the story's repository, and has this program run each of its nights as a user would.

#include <functional>

#include "common/core/error.h"
#include "common/platform/files.h"

namespace meshci::demo {

// `goes_on` is asked before each night, with its number from 1 and their count. Returns whether all were run.
bool play(const platform::Path& program, const platform::Path& tree, const platform::Path& state,
          const std::function<bool(int night, int nights)>& goes_on);

}  // namespace meshci::demo
