#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/operations/remote.h"

namespace meshci::operations {

// The commit that each is pinned to, by path. `listing` is that of `ls-files -z --stage`.
std::map<std::string, std::string> submodules_in(const std::string& listing);

// A commit's files in a folder of meshci's own, with an index of its own, over a repository's objects.
class WorkTree {
 public:
  // `tree` is a bare repository or a folder of the user's, of which only that folder is written. `scratch` is for files
  // that are none of the commit's. `skipped` are pathspecs.
  WorkTree(const platform::Path& tree, platform::Path root, platform::Path scratch, std::vector<std::string> skipped);

  const platform::Path& folder() const { return folder_; }

  // Git LFS is left to the user's own settings, or else its files are written as their pointers.
  void check_out(const std::string& commit, bool uses_own_lfs) const;

  // Their paths are relative to the folder.
  std::map<std::string, std::string> submodules() const;
  std::vector<std::string> lfs_pointers() const;

  // `lfs_config` stands in for the commit's .lfsconfig, which could name any server.
  void fetch_lfs_files(const Remote& remote, const std::string& lfs_config) const;

 private:
  platform::Command command(const platform::Path& where, const std::vector<std::string>& arguments) const;
  std::string run(const platform::Path& where, const std::vector<std::string>& arguments) const;
  std::vector<std::string> less_skipped(std::vector<std::string> arguments) const;
  void replace_links_by_copies() const;

  std::string repository_;
  platform::Path root_;
  platform::Path folder_;
  platform::Path scratch_;
  std::vector<std::string> skipped_;
};

}  // namespace meshci::operations
