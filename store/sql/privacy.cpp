#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "common/platform/files.h"
#include "store/sql/state_dir.h"

namespace meshci::store {
namespace {

constexpr const char* kOwnFolders[] = {"bisections", "exports", "logs", "mirrors", "recipes", "work"};
constexpr const char* kOwnFiles[] = {"meshci.db",   "meshci.db-wal", "meshci.db-shm",
                                     "driver.lock", "service.lock",  "attendance.lock"};

bool may_be_changed(const platform::Path& path, struct stat& about) {
  return ::stat(path.c_str(), &about) == 0 && about.st_uid == ::geteuid() && (about.st_mode & S_IWUSR) != 0;
}

// Returns whether it is now private.
bool close_to_others(const platform::Path& path) {
  struct stat about{};
  if (!may_be_changed(path, about)) return false;
  return (about.st_mode & (S_IRWXG | S_IRWXO)) == 0 || ::chmod(path.c_str(), about.st_mode & S_IRWXU) == 0;
}

// meshci puts this mark in a folder that was empty when it first used it.
bool holds_only_state(const platform::Path& folder) {
  std::error_code error;
  if ((status(folder, error).permissions() & std::filesystem::perms::sticky_bit) != std::filesystem::perms::none)
    return false;
  return exists(folder / ".meshci-own", error) ||
         std::ranges::all_of(platform::entries_of(folder), [](const platform::Path& entry) {
           const std::string name = entry.filename();
           return std::ranges::count(kOwnFolders, name) + std::ranges::count(kOwnFiles, name) > 0;
         });
}

}  // namespace

std::error_code create_private_folder(const platform::Path& path) {
  std::error_code error;
  platform::Path made;
  for (const platform::Path& part : path) {
    made /= part;
    if (!is_directory(made, error) && ::mkdir(made.c_str(), S_IRWXU) != 0 && errno != EEXIST)
      return {errno, std::generic_category()};
  }
  return is_directory(path, error) ? std::error_code() : std::make_error_code(std::errc::not_a_directory);
}

void make_private(const StateDir& state) {
  if (holds_only_state(state.path) && close_to_others(state.path)) return;
  if (struct stat about{}; !may_be_changed(state.database(), about)) return;
  for (const char* name : kOwnFiles) close_to_others(state.path / name);
  // They are made now, since whatever first needs one would leave it open.
  for (const char* name : kOwnFolders) {
    ::mkdir((state.path / name).c_str(), S_IRWXU);
    close_to_others(state.path / name);
  }
}

}  // namespace meshci::store
