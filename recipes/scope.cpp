#include "recipes/scope.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/platform/tree.h"
#include "common/yaml/yaml.h"
#include "recipes/secret_check.h"

namespace meshci::recipes {
namespace {

Result<ReadContext> context_of(const Project& project, const std::string& phase) {
  ReadContext context{&project, phase};
  for (const auto& [name, scope] : project.scopes) {
    context.known_phases.insert(name);
    if (name == phase) context.scope = scope;
  }
  const auto& built_in = project.format->built_in_scopes;
  if (const auto loaded = built_in ? built_in->load(context) : Result<void>(); !loaded) return fail(loaded.error());
  return context;
}

std::vector<RecipeFile> read_file(ReadContext& context, const std::string& path) {
  auto document = yaml::read_file(context.project->tree / path, path);
  const Format& format = format_of(context, document ? &*document : nullptr);
  if (std::exchange(context.format, &format) != &format) context.layers = format.layers;
  return format.read_jobs(context, path, std::move(document));
}

// "registry.py:llama3_*" is some of a Python file's jobs. Any other pattern takes all of a file's.
std::pair<std::string, std::string> files_and_jobs_of(const std::string& pattern) {
  const std::size_t end = pattern.rfind(".py:");
  if (end == std::string::npos) return {pattern, ""};
  return {pattern.substr(0, end + 3), pattern.substr(end + 4)};
}

// Leaves the jobs that the patterns name, and returns those of the patterns that name none.
std::set<std::string> keep_named(std::vector<RecipeFile>& files, const std::set<std::string>& patterns) {
  std::set<std::string> unused = patterns;
  unused.erase("");
  std::erase_if(files, [&](const RecipeFile& file) {
    // Without a variant it stands for the whole file, which could not be read.
    if (!file.recipe.variant) {
      unused.clear();
      return false;
    }
    const std::string name = file.recipe.variant->substr(0, file.recipe.variant->find(','));
    const auto names_it = [&](const std::string& pattern) {
      return pattern.empty() || platform::matches(pattern, name);
    };
    std::erase_if(unused, names_it);
    return std::ranges::none_of(patterns, names_it);
  });
  return unused;
}

Recipe to_recipe(RecipeFile file) {
  file.recipe.work.config = yaml::emit(file.resolved.config);
  file.recipe.work.templated_keys = std::move(file.resolved.templated_keys);
  // What is turned off already must not fail a pull request.
  if (!file.recipe.quarantine.empty()) {
    file.recipe.mesh_severity = Severity::warning;
    for (Problem& problem : file.recipe.problems) problem.severity = Severity::warning;
  }
  return std::move(file.recipe);
}

// A wildcard that matches nothing is only skipped. A full name that matches nothing is a lost test, and an error.
void add_unmatched(const std::string& path, const std::string& jobs, ScopeContents& contents) {
  const std::string why = jobs.empty() ? "no file matches this pattern" : "it has no function or test " + jobs;
  if ((jobs.empty() ? path : jobs).find_first_of("*?[") != std::string::npos)
    return contents.skipped.push_back({path, why});
  // The variant keeps it from being taken for the job itself, at a commit from before that was written.
  contents.recipes.push_back({.path = path,
                              .variant = jobs.empty() ? "missing" : jobs + "_missing",
                              .problems = {{ProblemCode::invalid_recipe, Severity::error,
                                            jobs.empty() ? "the scope lists this file, and there is none" : why, 1,
                                            "correct the scope's `recipes` in the project file"}}});
}

// The recipes that the project file's patterns match.
Result<ScopeContents> read_matches(ReadContext& context) {
  const Project& project = *context.project;
  const Scope& scope = context.scope;
  ScopeContents contents;
  std::set<std::string>& paths = context.paths;
  std::map<std::string, std::set<std::string>> wanted;  // By path.
  for (const std::string& pattern : scope.patterns) {
    const auto [files, jobs] = files_and_jobs_of(pattern);
    const std::vector<std::string> matched = platform::glob(project.tree, files);
    for (const std::string& path : matched) wanted[path].insert(jobs);
    if (matched.empty()) add_unmatched(files, "", contents);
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
    std::vector<RecipeFile> files = read_file(context, path);
    for (const std::string& jobs : keep_named(files, wanted[path])) add_unmatched(path, jobs, contents);
    for (RecipeFile& file : files) {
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
  const auto& built_in = project.format->built_in_scopes;
  auto contents = built_in ? built_in->read(*context) : read_matches(*context);
  if (!contents) return contents;
  const SecretCheck secrets(project.tree);
  for (Recipe& recipe : contents->recipes) secrets.block_if_leaking(recipe);
  for (SkippedRecipe& skipped : contents->skipped) secrets.mask(skipped);
  return contents;
}

Result<std::vector<RecipeFile>> read_in_phase(const Project& project, const std::string& path,
                                              const std::string& phase) {
  auto context = context_of(project, phase);
  if (!context) return fail(context.error());
  std::set<std::string> phases = context->known_phases;
  phases.insert(project.format->later_phases.begin(), project.format->later_phases.end());
  for (const Layers::Rule& rule : context->layers.phases) phases.insert(rule.phases.begin(), rule.phases.end());
  if (!phases.contains(phase)) return fail(no_such(project, "phase", phase, phases));
  std::vector<RecipeFile> files = read_file(*context, path);
  const SecretCheck secrets(project.tree);
  for (RecipeFile& file : files) {
    file.recipe.work.config = yaml::emit(file.resolved.config);
    if (secrets.block_if_leaking(file.recipe)) file.readable = false;
  }
  return files;
}

}  // namespace meshci::recipes
