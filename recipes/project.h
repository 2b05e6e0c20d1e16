#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/cluster.h"
#include "core/error.h"
#include "core/names.h"
#include "platform/files.h"

namespace meshci::recipes {

enum class Format { native, automodel };
constexpr auto names_of(Format) { return name_list("native", "automodel"); }

struct Scope {
  std::vector<std::string> patterns;
  int line = 0;
};

struct Project {
  std::string name;
  Format format = Format::native;
  platform::Path tree;  // Absolute.
  std::string file;     // As the user named it; empty for an Automodel checkout that has none.
  std::map<std::string, Scope> scopes;
  std::vector<Cluster> clusters;    // Exactly one is the default.
  std::vector<std::string> linked;  // Paths that a snapshot links to, and does not copy.
  std::vector<InputError> warnings;
};

// Reads `project_file`, or else meshci.yaml at the root of the tree.
Result<Project> load_project(const platform::Path& tree, const std::optional<platform::Path>& project_file);

// Leaves the project with this one cluster.
Result<void> keep_only_cluster(Project& project, const std::string& name);

// "there is no scope 'x'", with those that there are.
InputError no_such(const Project& project, const std::string& what, const std::string& name,
                   const std::set<std::string>& known);

}  // namespace meshci::recipes
