#include "recipes/layers.h"

#include <algorithm>

#include "recipes/fields.h"
#include "recipes/yaml.h"

namespace meshci::recipes {
namespace {

// These lines belong to another file, and a problem points into the recipe.
Value without_lines(Value value) {
  value.line = 0;
  for (Value& child : value.children) child = without_lines(std::move(child));
  return value;
}

std::vector<Value> overrides_of(const Fields& map) {
  std::vector<Value> overrides;
  std::ranges::transform(map.entries(), std::back_inserter(overrides), without_lines);
  return overrides;
}

std::string required_text(Fields& fields, const std::string& key) {
  if (fields.value(key) == nullptr) fields.error(key, "is missing", "add it");
  return fields.text(key).value_or("");
}

bool covers(const std::vector<std::string>& phases, const std::string& phase) {
  return phases.empty() || std::ranges::count(phases, phase) > 0;
}

bool applies(const Layers::Rule& rule, const std::string& phase, const std::string& stem) {
  const auto in_stem = [&](const std::string& part) { return stem.find(part) != std::string::npos; };
  return covers(rule.phases, phase) && std::ranges::all_of(rule.stem_has_all, in_stem) &&
         (rule.stem_has_any.empty() || std::ranges::any_of(rule.stem_has_any, in_stem));
}

std::vector<Value> own_overrides(const Layers& layers, const std::string& phase, const Value& config) {
  const Value* ci = config.child("ci");
  const Value* block = ci == nullptr ? nullptr : ci->child(phase);
  if (block == nullptr || !block->is(Value::Kind::map)) return {};
  std::vector<Value> overrides = block->children;
  if (const auto fixtures = layers.fixture_keys.find(phase); fixtures != layers.fixture_keys.end()) {
    std::erase_if(overrides, [&](const Value& value) { return std::ranges::count(fixtures->second, value.key) > 0; });
  }
  return overrides;
}

}  // namespace

Layers native_layers() {
  return {.env = {{"MAX_STEPS", "step_scheduler.max_steps"},
                  {"LOCAL_BATCH_SIZE", "step_scheduler.local_batch_size"},
                  {"EP_SIZE", "distributed.ep_size"}}};
}

Result<Layers> read_layers(const platform::Path& path, const std::string& name) {
  const auto root = read_yaml(path, name);
  if (!root) return fail(root.error());
  std::vector<Problem> problems;
  Fields file(&*root, "", problems);
  Layers layers;

  Fields phases = file.section("phases");
  for (const Value& phase : phases.entries()) {
    layers.phases.push_back({.phases = {phase.key}, .overrides = overrides_of(phases.section(phase.key))});
  }
  for (Fields& entry : file.sections("conditional")) {
    layers.conditional.push_back({entry.texts("phases"), entry.texts("when_recipe_contains_all"),
                                  entry.texts("when_recipe_contains_any"), overrides_of(entry.section("apply"))});
  }
  Fields env = file.section("env");
  for (const Value& variable : env.entries()) {
    Fields entry = env.section(variable.key);
    layers.env.push_back({variable.key, required_text(entry, "target"), entry.texts("phases")});
  }
  for (Fields& entry : file.sections("computed")) {
    Value format = Value::scalar(required_text(entry, "format"), true);
    format.key = required_text(entry, "target");
    layers.computed.push_back({.phases = entry.texts("phases"), .overrides = {format}});
  }
  Fields fixtures = file.section("fixture_keys");
  for (const Value& phase : fixtures.entries()) layers.fixture_keys[phase.key] = fixtures.texts(phase.key);

  return first_error(problems, name).map([&] { return std::move(layers); });
}

std::vector<std::string> apply_layers(const Layers& layers, const std::string& phase, const std::string& stem,
                                      const LocatedVariables& variables, Value& config) {
  std::set<std::string> templated;
  const auto set = [&](const std::string& key, const Value& value, bool is_template) {
    config.set(key, value);
    templated.erase(key);
    if (is_template && value.text.find('{') != std::string::npos) templated.insert(key);
  };
  const auto apply = [&](const std::vector<Layers::Rule>& rules, bool are_templates) {
    for (const Layers::Rule& rule : rules) {
      if (!applies(rule, phase, stem)) continue;
      for (const Value& value : rule.overrides) set(value.key, value, are_templates);
    }
  };

  const std::vector<Value> own = own_overrides(layers, phase, config);
  apply(layers.phases, false);
  apply(layers.conditional, true);
  for (const Value& value : own) set(value.key, value, false);
  for (const Layers::FromVariable& entry : layers.env) {
    const auto variable = variables.find(entry.variable);
    if (variable == variables.end() || !covers(entry.phases, phase)) continue;
    Value value = variable->second;
    value.quoted = !value.as_number();
    set(entry.target, value, false);
  }
  apply(layers.computed, true);
  return {templated.begin(), templated.end()};
}

}  // namespace meshci::recipes
