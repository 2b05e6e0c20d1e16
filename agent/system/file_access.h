#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "common/platform/files.h"

namespace meshci::agent {

// Returns the first `size` bytes of a file from `offset` on, or "" if it cannot be read. O_NONBLOCK keeps a FIFO from
// blocking it.
inline std::string head_of(const platform::Path& path, std::size_t size, off_t offset = 0) {
  const platform::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return "";
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(::pread(file.get(), bytes.data(), size, offset), 0));
  return bytes;
}

}  // namespace meshci::agent
