#include "recipes/native.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "platform/tree.h"
#include "recipes/mesh_block.h"

namespace meshci::recipes {
namespace {

void require_command(RecipeFile& file) {
  if (file.recipe.work.command.find_first_not_of(" \t\r\n") != std::string::npos) return;
  const Value* ci = file.config.child("ci");
  const Value* command = file.config.find("ci.command");
  // A wrong type has been reported already.
  if (ci != nullptr && !ci->is(Value::Kind::map) && !ci->is(Value::Kind::null)) return;
  if (command != nullptr && (command->is(Value::Kind::map) || command->is(Value::Kind::list))) return;
  if (const Value* probe = file.config.find("ci.probe"); probe != nullptr && probe->is(Value::Kind::list)) return;
  file.recipe.problems.push_back(
      {ProblemCode::invalid_recipe, Severity::error, "ci.command is missing", ci == nullptr ? 1 : ci->line,
       "add one under `ci:`, such as `command: python3 train.py --config {config}`, or a `probe:`"});
}

Recipe to_recipe(RecipeFile file) {
  file.recipe.stage = "test";
  if (!file.readable) return std::move(file.recipe);
  require_command(file);
  // A recipe with neither section claims no mesh, and must not be held to a default batch size that it does not have.
  const bool has_mesh = file.config.child("distributed") != nullptr ||
                        file.config.find("step_scheduler.global_batch_size") != nullptr ||
                        file.config.find("step_scheduler.local_batch_size") != nullptr;
  if (has_mesh) read_mesh(file.config, file.recipe);
  return std::move(file.recipe);
}

}  // namespace

ReadContext native_context(const Project& project, const std::string& phase) {
  ReadContext context{.tree = project.tree, .phase = phase, .layers = native_layers()};
  for (const auto& [name, scope] : project.scopes) context.known_phases.insert(name);
  return context;
}

Result<ScopeContents> read_native_scope(const Project& project, const ReadContext& context) {
  const Scope& scope = project.scopes.at(context.phase);
  ScopeContents contents;
  std::set<std::string> paths;
  for (const std::string& pattern : scope.patterns) {
    const std::vector<std::string> matched = platform::glob(project.tree, pattern);
    if (matched.empty()) contents.skipped.push_back({pattern, "no file matches this pattern"});
    paths.insert(matched.begin(), matched.end());
  }
  std::error_code ignored;
  std::erase_if(paths, [&](const std::string& path) { return equivalent(project.tree / path, project.file, ignored); });
  if (paths.empty()) {
    return fail(
        {project.file, scope.line,
         fmt::format("scope '{}' has no recipes: no file matches {}", context.phase, fmt::join(scope.patterns, " or ")),
         fmt::format("patterns are relative to {}", project.tree.string())});
  }
  for (const std::string& path : paths) {
    RecipeFile file = read_recipe_file(context, path);
    if (auto skip = known_issue_skip(file)) {
      contents.skipped.push_back(std::move(*skip));
    } else {
      contents.recipes.push_back(to_recipe(std::move(file)));
    }
  }
  return contents;
}

}  // namespace meshci::recipes
