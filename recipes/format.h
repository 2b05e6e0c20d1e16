#pragma once

// Everything that differs between recipe formats. format.cpp has one row for each, and docs/extending.md shows how to
// add one.

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/core/recipe.h"
#include "common/platform/files.h"
#include "recipes/layers.h"

namespace meshci::recipes {

struct ReadContext;
struct RecipeFile;

using PatternsByScope = std::map<std::string, std::set<std::string>>;

// For a framework whose checkout defines its own scopes, and so needs no project file.
struct BuiltInScopes {
  // Adds the names of the scopes to the context, with whatever else all their recipes are read with.
  Result<void> (*load)(ReadContext& context);
  Result<ScopeContents> (*read)(ReadContext& context);
};

struct Format {
  std::string_view name;

  // How to recognise a tree. Each of these may be null.
  bool (*recognises)(const platform::Path& tree) = nullptr;
  PatternsByScope (*scopes_for_init)(const platform::Path& tree) = nullptr;
  std::vector<std::string> (*default_patterns)(const platform::Path& tree) = nullptr;  // For a scope with no `recipes`.
  std::optional<BuiltInScopes> built_in_scopes;

  // How to read its jobs. `document` is the file as YAML, or else the reason why it is not.
  std::vector<RecipeFile> (*read_jobs)(ReadContext& context, const std::string& path, Result<Value> document) = nullptr;
  Layers layers;
  std::set<std::string> project_keys;  // The keys of a project file that not every format reads.
  std::set<std::string> later_phases;  // `meshci resolve` takes these as well as the scopes.
  bool can_be_ci_format = false;       // A recipe in a project of another format may name this one in ci.format.
  bool obeys_ci_format = false;        // A recipe in a project of this format may name another.
  bool runs_python = false;            // Planning runs the tree's code.

  // How to check its mesh. Null if its jobs have none.
  const MeshRules* mesh_rules = nullptr;

  // Where its steps and golden files are. The forms of step lines are in common/logs, since a log names no format.
  std::vector<std::string> step_count_keys;
  std::string default_golden;  // A path with {suite}, {folder} and {stem}, and then as ci.golden. May be empty.

  // The clusters that its recipes were written for.
  bool expects_gpu_cluster = true;         // Otherwise a project with no clusters runs on this machine.
  std::optional<int> gpus_per_node;        // What ci.nodes counts. If unset, the nodes of the default cluster.
  std::vector<std::string> upstream_tags;  // The values of ci.cluster_tag in the framework's own recipes.

  // For its reader to give to a Mesh.
  const MeshRules& rules() const;
};

// The first is the default, `native`.
std::span<const Format> formats();

// The format that recognises this tree, or else the default.
const Format& format_of_tree(const platform::Path& tree);

// The format that the key `format` of a project file names. Null if it names none.
const Format* read_project_format(Fields& project);
// The same for a `ci:` block.
const Format* read_ci_format(Fields& ci);

}  // namespace meshci::recipes
