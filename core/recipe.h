#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/mesh.h"
#include "core/names.h"
#include "core/problem.h"

namespace meshci {

using Variables = std::map<std::string, std::string>;

enum class Launcher { ranks, node, torchrun };
constexpr auto names_of(Launcher) { return name_list("ranks", "node", "torchrun"); }

// What a job runs.
struct Work {
  std::string command;
  Launcher launcher = Launcher::ranks;
  Variables variables;
  std::string config;                       // The resolved recipe, as YAML.
  std::vector<std::string> templated_keys;  // Dotted keys of `config` whose {VARIABLE}s are filled in at the start.
};

// One recipe, or one variant of it, in the same terms whichever format it was written in.
struct Recipe {
  std::string path;  // Relative to the tree.
  std::optional<std::string> variant;
  std::string stage;
  std::string owner;
  std::optional<int> nodes;
  std::optional<int> ranks_per_node;
  std::string cluster_tag;
  std::chrono::seconds time_limit = std::chrono::minutes(10);
  bool allow_failure = false;
  Work work;

  std::optional<Mesh> mesh;
  // A warning where the start-up rules are not known to hold for this kind of recipe.
  Severity mesh_severity = Severity::error;

  std::map<std::string, int> lines;  // By dotted key, for the keys that a problem may point at.
  std::vector<Problem> problems;     // Those found while reading.
};

struct SkippedRecipe {
  std::string recipe;
  std::string reason;
};

// What a scope holds.
struct ScopeContents {
  std::vector<Recipe> recipes;
  std::vector<SkippedRecipe> skipped;
};

}  // namespace meshci
