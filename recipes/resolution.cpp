#include "recipes/resolution.h"

#include <fmt/core.h>

#include "common/yaml/yaml.h"
#include "recipes/scope.h"
#include "recipes/templates.h"

namespace meshci::recipes {
namespace {

Result<RecipeFile> choose(std::vector<RecipeFile> files, const std::string& path,
                          const std::optional<std::string>& variant) {
  if (files.size() == 1 && (!variant || !files.front().readable)) return std::move(files.front());
  std::set<std::string> variants;
  for (RecipeFile& file : files) {
    if (variant && file.recipe.variant == variant) return std::move(file);
    if (file.recipe.variant) variants.insert(*file.recipe.variant);
  }
  if (variants.empty()) return fail({path, 0, "this file has no jobs to choose among", "leave --variant out"});
  const std::string example = nearest(variant.value_or(""), variants).value_or(*variants.begin());
  return fail(
      {path, 0,
       variant ? fmt::format("there is no variant '{}'", *variant) : fmt::format("this file has {} jobs", files.size()),
       fmt::format("choose one, like --variant '{}'; `meshci plan --json` lists them", example)});
}

}  // namespace

Result<Resolution> resolve(const Project& project, const std::string& path, const std::string& phase,
                           const std::optional<std::string>& variant, Time now) {
  auto files = read_in_phase(project, path, phase);
  if (!files) return fail(files.error());
  const auto file = choose(std::move(*files), path, variant);
  if (!file) return fail(file.error());
  if (!file->readable) {
    if (const auto read = first_error(file->recipe.problems, path); !read) return fail(read.error());
    return fail({path, 0, file->skip});
  }
  const Resolved& resolved = file->resolved;
  const Value config =
      with_templates_filled(resolved.config, resolved.templated_keys, file->recipe.work.variables, now);
  Resolution resolution{yaml::emit(config), config.is(Value::Kind::null) ? "{}" : yaml::json_text(config)};
  config.for_each_leaf([&](const std::string& key, const Value& value) {
    const Override* source = resolved.source_of(key);
    const char* own = value.line > 0 ? "recipe" : "scope";
    resolution.settings.push_back({key, yaml::json_text(value), source == nullptr ? own : source->layer, value.line});
  });
  return resolution;
}

}  // namespace meshci::recipes
