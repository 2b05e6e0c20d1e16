#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/core/recipe.h"
#include "recipes/ci_block.h"
#include "recipes/experts.h"
#include "recipes/layers.h"
#include "recipes/matrix.h"
#include "recipes/project.h"
#include "recipes/python_tree.h"
#include "recipes/torchtitan_exports.h"
#include "recipes/vocabulary.h"

namespace meshci::recipes {

// What all the recipes of one scope are read with.
struct ReadContext {
  const Project* project = nullptr;
  std::string phase;
  std::set<std::string> known_phases;
  Layers layers;
  Scope scope;                  // Empty if the project file does not list this phase.
  std::set<std::string> paths;  // Those that its patterns match.
  PythonTree python{project->tree};
  ExpertCounts experts{project->tree};
  std::optional<Vocabulary> vocabulary;  // The framework's, if its source is in the tree.
  bool needs_pipeline_block = true;      // Automodel has, since June 2026.
  TorchtitanExports exports{project->tree, project->exported_from};
};

// One job of a file, with all that was read on the way to it.
struct RecipeFile {
  Recipe recipe;
  CiExtras extras;
  Cell cell;
  Value written;  // Before the layers.
  Resolved resolved;
  bool readable = false;  // If not, the recipe has a problem that says why, and little else.
  std::string skip;       // Why it is left out, if it is.
};

// The steps that all formats share: the scope's defaults, the matrix, the `ci:` block and the layers. It gives one job
// for each cell, starting from `seed`. A fault never ends the reading of other recipes: it becomes a problem.
std::vector<RecipeFile> expand_document(const ReadContext& context, Recipe seed, Result<Value> document);

// The same for a YAML file of the tree.
std::vector<RecipeFile> read_recipe_file(const ReadContext& context, const std::string& path);

// By the document's ci.format, or the scope's, or the project's. `document` may be null.
Format format_of(const ReadContext& context, const Value* document);

Resolved resolve_phase(const ReadContext& context, const RecipeFile& file, const std::string& phase);

std::string stem_of(const std::string& path);

}  // namespace meshci::recipes
