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
  const Format* format = project->format;  // That of the file being read.
  Layers layers = format->layers;
  std::string suite;            // The group of tests being read, where built-in scopes have such groups.
  Scope scope;                  // Empty if the project file does not list this phase.
  std::set<std::string> paths;  // The files that the scope's patterns match.
  PythonTree python{project->tree};
  ExpertCounts experts{project->tree};
  std::optional<Vocabulary> vocabulary;  // The framework's, if its source is in the tree.
  bool needs_pipeline_block = true;      // Automodel has required one since June 2026.
  bool imports_every_target = false;     // If not, a key such as `output_fn` may be no Python name at all.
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

// The document's ci.format, or the scope's, or the project's. `document` may be null.
const Format& format_of(const ReadContext& context, const Value* document);

Resolved resolve_phase(const ReadContext& context, const RecipeFile& file, const std::string& phase);

// The number of steps that a job's configuration asks for, if it says.
std::optional<std::int64_t> steps_asked_by(const Format& format, const Value& config);

std::string stem_of(const std::string& path);

}  // namespace meshci::recipes
