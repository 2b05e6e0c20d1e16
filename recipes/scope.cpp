#include "recipes/scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "platform/tree.h"
#include "recipes/autodeploy.h"
#include "recipes/automodel.h"
#include "recipes/automodel_jobs.h"
#include "recipes/native.h"
#include "recipes/torchtitan.h"
#include "recipes/yaml.h"

namespace meshci::recipes {
namespace {

Result<ReadContext> context_of(const Project& project, const std::string& phase) {
  auto context = project.format == Format::automodel ? automodel_context(project, phase) : ReadContext{&project, phase};
  if (!context) return context;
  if (project.format == Format::native) context->layers = native_layers();
  if (project.format == Format::torchtitan) context->layers = torchtitan_layers();
  for (const auto& [name, scope] : project.scopes) {
    if (project.format != Format::automodel) context->known_phases.insert(name);
    if (name == phase) context->scope = scope;
  }
  return context;
}

std::vector<RecipeFile> read_file(ReadContext& context, const std::string& path) {
  switch (context.project->format) {
    case Format::native:
      return read_native(context, path);
    case Format::torchtitan:
      return read_torchtitan(context, path);
    case Format::autodeploy:
      return read_autodeploy(context, path);
    case Format::automodel:
      break;
  }
  return read_recipe_file(context, path);
}

Recipe to_recipe(RecipeFile file) {
  file.recipe.work.config = emit_yaml(file.resolved.config);
  file.recipe.work.templated_keys = std::move(file.resolved.templated_keys);
  // What is turned off already must not fail a pull request.
  if (!file.recipe.quarantine.empty()) {
    file.recipe.mesh_severity = Severity::warning;
    for (Problem& problem : file.recipe.problems) problem.severity = Severity::warning;
  }
  return std::move(file.recipe);
}

// The recipes that the project file's patterns match.
Result<ScopeContents> read_matches(ReadContext& context) {
  const Project& project = *context.project;
  const Scope& scope = context.scope;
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
    for (RecipeFile& file : read_file(context, path)) {
      if (file.skip.empty()) {
        contents.recipes.push_back(to_recipe(std::move(file)));
      } else {
        contents.skipped.push_back({path, file.skip, file.recipe.variant});
      }
    }
  }
  return contents;
}

}  // namespace

Result<std::set<std::string>> scope_names(const Project& project) {
  return context_of(project, "").map([](const ReadContext& context) { return context.known_phases; });
}

Result<ScopeContents> read_scope(const Project& project, const std::string& scope) {
  auto context = context_of(project, scope);
  if (!context) return fail(context.error());
  if (!context->known_phases.contains(scope)) return fail(no_such(project, "scope", scope, context->known_phases));
  return project.format == Format::automodel ? read_automodel_scope(*context) : read_matches(*context);
}

Result<std::vector<RecipeFile>> read_in_phase(const Project& project, const std::string& path,
                                              const std::string& phase) {
  auto context = context_of(project, phase);
  if (!context) return fail(context.error());
  std::set<std::string> phases = context->known_phases;
  if (project.format == Format::automodel || project.format == Format::native) phases.insert(kRobustnessPhase);
  for (const Layers::Rule& rule : context->layers.phases) phases.insert(rule.phases.begin(), rule.phases.end());
  if (!phases.contains(phase)) return fail(no_such(project, "phase", phase, phases));
  return read_file(*context, path);
}

}  // namespace meshci::recipes
