#include "recipes/resolution.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include "core/json.h"
#include "recipes/scalar_type.h"
#include "recipes/scope.h"
#include "recipes/templates.h"
#include "recipes/yaml.h"

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

// Also YAML 1.1's 0b11, -0x1F and 1:30:00.
Json number_of(std::string text, bool is_whole) {
  std::erase(text, '_');
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.erase(0, 1);
  if (text.starts_with(".n") || text.starts_with(".N")) return "NaN";
  double number = 0;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, ':');)
    number = (number * 60) + Value::scalar(part, true).as_number().value_or(HUGE_VAL);
  if (is_whole) {
    if (text.starts_with("0b")) return sign * std::strtoll(&text[2], nullptr, 2);
    if (const auto whole = Value::scalar(text, false).as_integer(); whole >= 0) return sign * *whole;
    if (std::abs(number) < 1e15) return sign * static_cast<std::int64_t>(number);
  }
  if (std::isfinite(number)) return sign * number;
  return sign > 0 ? "Infinity" : "-Infinity";
}

Json json_of(const Value& value) {
  if (value.is(Kind::null)) return nullptr;
  if (!value.is(Kind::scalar)) {
    Json json = value.is(Kind::map) ? Json::object() : Json::array();
    for (const Value& child : value.children)
      (value.is(Kind::map) ? json[child.key] : json.emplace_back()) = json_of(child);
    return json;
  }
  // To PyYAML 1e-3 is text, but the frameworks' loaders take it as a number.
  static const RE2 exponent(R"([-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+)");
  const ScalarType type = type_of(value.text, value.quoted, value.tag);
  if (type == ScalarType::flag) return value.as_flag().value_or(false);
  const bool is_number = type == ScalarType::integer || type == ScalarType::real ||
                         (!value.quoted && value.tag.empty() && RE2::FullMatch(value.text, exponent));
  return is_number ? number_of(value.text, type == ScalarType::integer) : Json(value.text);
}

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
  Resolution resolution{emit_yaml(config), to_text(config.is(Kind::null) ? Json::object() : json_of(config))};
  config.for_each_leaf([&](const std::string& key, const Value& value) {
    const Override* source = resolved.source_of(key);
    const char* own = value.line > 0 ? "recipe" : "scope";
    resolution.settings.push_back({key, to_text(json_of(value)), source == nullptr ? own : source->layer, value.line});
  });
  return resolution;
}

}  // namespace meshci::recipes
