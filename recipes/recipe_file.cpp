#include "recipes/recipe_file.h"

#include <algorithm>

#include "recipes/yaml.h"

namespace meshci::recipes {

RecipeFile read_recipe_file(const ReadContext& context, const std::string& path) {
  RecipeFile file{.recipe = {.path = path}};
  auto config = read_yaml(context.tree / path, path);
  if (!config) {
    const InputError& error = config.error();
    file.recipe.problems.push_back({ProblemCode::invalid_recipe, Severity::error, error.message,
                                    std::max(error.line, 1), error.fix.empty() ? "repair or remove it" : error.fix});
    return file;
  }
  file.readable = true;
  file.config = std::move(*config);
  file.extras = read_ci_block(file.config, context.known_phases, file.recipe);
  file.recipe.work.templated_keys =
      apply_layers(context.layers, context.phase, stem_of(path), file.extras.variables, file.config);
  file.recipe.work.config = emit_yaml(file.config);
  return file;
}

std::optional<SkippedRecipe> known_issue_skip(const RecipeFile& file) {
  if (file.extras.known_issue_id.empty() || file.recipe.allow_failure) return std::nullopt;
  return SkippedRecipe{file.recipe.path, "known issue " + file.extras.known_issue_id};
}

std::string stem_of(const std::string& path) { return platform::Path(path).stem(); }

}  // namespace meshci::recipes
