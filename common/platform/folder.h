#pragma once

#include <vector>

#include "common/platform/files.h"

namespace meshci::platform {

// These two follow symbolic links, and are false for a path that cannot be examined.
inline bool is_present(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

inline bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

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
