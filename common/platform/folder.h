#pragma once

#include <vector>

#include "common/platform/files.h"

namespace meshci::platform {

// In no order. Empty if the folder is missing or cannot be read.
inline std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

}  // namespace meshci::platform
