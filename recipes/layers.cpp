#include "recipes/layers.h"

#include <algorithm>

#include "common/yaml/yaml.h"
#include "recipes/fields.h"

namespace meshci::recipes {
namespace {

std::vector<Value> overrides_of(const Fields& map) {
  std::vector<Value> overrides;
  std::ranges::transform(map.entries(), std::back_inserter(overrides), &Value::without_lines);
  return overrides;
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
  const auto root = yaml::read_file(path, name);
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
    layers.env.push_back({variable.key, entry.required_text("target"), entry.texts("phases")});
  }
  for (Fields& entry : file.sections("computed")) {
    Value format = Value::scalar(entry.required_text("format"), true);
    format.key = entry.required_text("target");
    layers.computed.push_back({.phases = entry.texts("phases"), .overrides = {format}});
  }
  Fields fixtures = file.section("fixture_keys");
  for (const Value& phase : fixtures.entries()) layers.fixture_keys[phase.key] = fixtures.texts(phase.key);

  return first_error(problems, name).map([&] { return std::move(layers); });
}

void Resolved::set(Override source, Value value, bool is_template) {
  std::erase(templated_keys, source.key);
  if (is_template && value.text.find('{') != std::string::npos) templated_keys.push_back(source.key);
  config.set(source.key, std::move(value));
  overrides.push_back(std::move(source));
}

const Override* Resolved::source_of(const std::string& key) const {
  const auto found = std::find_if(overrides.rbegin(), overrides.rend(), [&](const Override& one) {
    return key.starts_with(one.key) && (key.size() == one.key.size() || key[one.key.size()] == '.');
  });
  return found == overrides.rend() ? nullptr : &*found;
}

Resolved apply_layers(const Layers& layers, const std::string& phase, const std::string& stem,
                      const LocatedVariables& variables, Value config) {
  const std::vector<Value> own = own_overrides(layers, phase, config);
  Resolved resolved{std::move(config)};
  const auto set_all = [&](const std::vector<Value>& values, const std::string& layer, bool are_templates) {
    for (const Value& value : values)
      resolved.set({value.key, layer, value.key + " under ci." + phase}, value, are_templates);
  };
  const auto apply = [&](const std::vector<Layers::Rule>& rules, const std::string& layer, bool are_templates) {
    for (const Layers::Rule& rule : rules) {
      if (applies(rule, phase, stem)) set_all(rule.overrides, layer, are_templates);
    }
  };

  apply(layers.phases, "phases." + phase, false);
  apply(layers.conditional, "conditional", true);
  set_all(own, "ci." + phase, false);
  for (const Layers::FromVariable& entry : layers.env) {
    const auto variable = variables.find(entry.variable);
    if (variable == variables.end() || !covers(entry.phases, phase)) continue;
    Value value = variable->second;
    value.quoted = !value.as_number();
    resolved.set({entry.target, "env." + entry.variable, variable->second.key}, std::move(value));
  }
  apply(layers.computed, "computed", true);
  return resolved;
}

}  // namespace meshci::recipes
