#pragma once

// Functions here throw EnvironmentError, naming the file, unless they say otherwise.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/error.h"
#include "common/platform/descriptor.h"

namespace meshci::platform {

using Path = std::filesystem::path;

// Throws "cannot <action>: <errno's text>".
[[noreturn]] void throw_errno(const std::string& action);

// Adds O_CLOEXEC.
Descriptor open_file(const Path& path, int flags, int mode = 0666);

// For files that the user names: one that is missing, unreadable or above `limit` bytes is bad input.
Result<std::string> read_input(const Path& path, std::size_t limit);

// Up to `size` bytes from `offset`; nothing if the file does not exist. It opens the file anew, which is what makes
// NFS show another machine's writes. It refuses a symbolic link or a FIFO, which a job may have put in its place.
std::optional<std::string> read_range(const Path& path, std::int64_t offset, std::size_t size);

// NFS remembers for up to a minute that a name is absent from a folder. This makes it ask the server whether the folder
// has changed. Returns false if the folder is gone, and never throws.
bool revalidate_folder(const Path& folder);

// All of a file that no job can replace, in the same way.
std::optional<std::string> read_file(const Path& path);

// Returns false, with errno set, if not every byte was written.
bool write_at(const Descriptor& file, std::int64_t offset, std::string_view bytes);

// A reader sees the old contents or the new, never a part. By default only the owner may read the file.
void replace_file(const Path& path, std::string_view contents, int mode = 0600);

// For a file of the user's, which keeps its links, both symbolic and hard, its mode and, where that is allowed, its
// owner. One that has several names has to be written in place.
void edit_file(const Path& path, std::string_view contents);

// Absolute, and with its symbolic links followed as far as it exists. Unchanged if that fails.
Path real_path(const Path& path);

// Whether `path` is `folder`, or lies in it. It goes by their names alone.
bool is_within(const Path& path, const Path& folder);

// The name of the network file system that holds `path`, if one does.
std::optional<std::string> network_file_system(const Path& path);

// Removes what it can, read-only folders included. What is left costs only space, so it never throws.
void remove_tree(const Path& path);

// The folder of the running program.
Path program_dir();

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
