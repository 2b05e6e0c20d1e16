#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/core/cluster.h"
#include "common/core/error.h"
#include "common/core/pipeline.h"
#include "common/core/recipe.h"
#include "common/platform/files.h"
#include "recipes/format.h"
#include "recipes/incompatibilities.h"

namespace meshci::recipes {

struct Scope {
  std::vector<std::string> patterns;
  int line = 0;
  Value ci;                                // Defaults for the `ci:` block of each recipe.
  std::optional<std::string> base_config;  // The TOML file that torchtitan's tests override.
  Policy policy;
  std::string schedule;  // The service uses these two, and checks them.
  std::string timezone;
  int schedule_line = 0;
};

// The command of the Automodel jobs that match.
struct CommandRule {
  std::string folder;                // A pattern.
  std::optional<std::string> stage;  // Likewise. If unset, any but a variant's.
  std::string command;
  Launcher launcher = Launcher::node;
  Variables variables;
};

struct Project {
  std::string name;
  const Format* format = &formats().front();
  platform::Path tree;  // Absolute.
  std::string file;     // As the user named it; empty for an Automodel checkout that has none.
  std::map<std::string, Scope> scopes;
  std::vector<Cluster> clusters;    // Exactly one is the default.
  std::vector<std::string> linked;  // Paths that a snapshot links to, and does not copy.
  int nominal_gpus_per_node = 1;    // What a recipe's ci.nodes was written for.
  std::optional<int> max_inferred_nodes;
  std::vector<std::string> elsewhere;  // Tags, and patterns of recipes, that some other site runs.
  std::vector<Cluster> unchosen;       // Those that --cluster has left out.
  // Patterns of the files whose change selects no job.
  std::vector<std::string> documentation = {"**/*.md", "**/*.mdx", "**/*.rst", "docs/**", "LICENSE*"};
  std::vector<CommandRule> commands;
  std::vector<Incompatibility> rules;
  std::optional<std::string> python;  // The Python that reads torchtitan's configurations.
  std::string triage_rules;           // The path of the project's rule file, or empty.
  std::vector<std::string> step_patterns;
  int step_patterns_line = 0;
  std::vector<InputError> warnings;
  platform::Path exported_from;    // The user's own tree, where `tree` is an export of one of its commits.
  bool with_known_issues = false;  // Recipes with a known_issue_id are read as turned off, and not left out.
};

// Reads `project_file`, or else meshci.yaml at the root of the tree.
Result<Project> load_project(const platform::Path& tree, const std::optional<platform::Path>& project_file);

// Leaves the project with this one cluster.
Result<void> keep_only_cluster(Project& project, const std::string& name);

// "there is no scope 'x'", with those that there are.
InputError no_such(const Project& project, const std::string& what, const std::string& name,
                   const std::set<std::string>& known);

}  // namespace meshci::recipes
