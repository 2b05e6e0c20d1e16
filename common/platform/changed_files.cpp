#include <sys/stat.h>

#include "common/platform/tree.h"

namespace meshci::platform {
namespace {

// pytest, uv, mypy, ruff and Cargo all mark their caches with a CACHEDIR.TAG.
bool is_cache(const Path& folder) {
  struct stat tag{};
  return folder.filename() == "__pycache__" || ::lstat((folder / "CACHEDIR.TAG").c_str(), &tag) == 0;
}

bool is_unchanged(const Path& copy, const struct stat& now, const Path& original, const struct stat& before) {
  if ((now.st_mode & S_IFMT) != (before.st_mode & S_IFMT)) return false;
  if (S_ISLNK(now.st_mode)) {
    std::error_code ignored;
    return std::filesystem::read_symlink(copy, ignored) == std::filesystem::read_symlink(original, ignored);
  }
  return now.st_size == before.st_size && now.st_mtim.tv_sec == before.st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == before.st_mtim.tv_nsec;
}

// `original` is empty below a folder that the job made.
void remove_unchanged(const Path& copy, const Path& original) {
  struct stat now{};
  struct stat before{};
  if (::lstat(copy.c_str(), &now) != 0) return;
  const bool was_there = !original.empty() && ::lstat(original.c_str(), &before) == 0;
  if (!S_ISDIR(now.st_mode)) {
    if (was_there && is_unchanged(copy, now, original, before)) ::unlink(copy.c_str());
    return;
  }
  if ((now.st_mode & S_IRWXU) != S_IRWXU) ::chmod(copy.c_str(), now.st_mode | S_IRWXU);
  const bool was_folder = was_there && S_ISDIR(before.st_mode);
  if (!was_folder && is_cache(copy)) return remove_tree(copy);
  for (const Path& entry : entries_of(copy)) remove_unchanged(entry, was_folder ? original / entry.filename() : Path());
  ::rmdir(copy.c_str());  // This removes only an empty folder.
}

}  // namespace

bool keep_only_changes(const Path& copy, const Path& original) {
  remove_unchanged(copy, original);
  std::error_code ignored;
  return std::filesystem::is_directory(std::filesystem::symlink_status(copy, ignored));
}

}  // namespace meshci::platform
