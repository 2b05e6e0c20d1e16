#include "recipes/config_checks.h"

#include <algorithm>

#include <fmt/core.h>

#include "recipes/mesh_block.h"

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

void check_target(PythonTree& python, const Value& target, Recipe& recipe) {
  const PythonTree::Answer& answer = python.look_up(target.text);
  recipe.inputs.insert(answer.consulted.begin(), answer.consulted.end());
  if (answer.verdict == PythonTree::Verdict::found) return;
  const bool is_missing = answer.verdict == PythonTree::Verdict::missing;
  recipe.problems.push_back(
      {ProblemCode::target_not_found, is_missing ? recipe.mesh_severity : Severity::warning,
       fmt::format("{} is {}, but {} {} {}", target.key, target.text, answer.place,
                   is_missing ? "does not define" : "may not define", answer.name),
       std::max(target.line, 1),
       answer.nearest ? fmt::format("did you mean {}?", *answer.nearest) : "name the module that defines it"});
}

// The loader imports both kinds of key as it reads the file, whether or not their section is used.
void check_targets(PythonTree& python, const Value& value, Recipe& recipe) {
  if (value.is(Kind::scalar) && (value.key == "_target_" || value.key.ends_with("_fn")))
    check_target(python, value, recipe);
  for (const Value& child : value.children) check_targets(python, child, recipe);
}

// The framework's own keys differ between its commits. So only a near miss of one that decides the mesh is reported.
void check_spelling(const Value* section, const std::string& path, const std::set<std::string>& keys, Recipe& recipe) {
  if (section == nullptr || !section->is(Kind::map)) return;
  std::set<std::string> absent = keys;
  for (const Value& entry : section->children) absent.erase(entry.key);
  for (const Value& entry : section->children) {
    const auto likely = keys.contains(entry.key) ? std::nullopt : nearest(entry.key, absent);
    if (!likely) continue;
    recipe.problems.push_back({ProblemCode::unread_key, Severity::warning,
                               fmt::format("nothing is known to read {}{}", path, entry.key), std::max(entry.line, 1),
                               fmt::format("did you mean {}?", *likely)});
  }
}

void check_keys(const Value& config, Recipe& recipe) {
  check_spelling(&config, "", {"distributed", "step_scheduler"}, recipe);
  check_spelling(config.child("distributed"), "distributed.",
                 {"strategy", "pipeline", "dp_size", "dp_replicate_size", "tp_size", "cp_size", "pp_size", "ep_size"},
                 recipe);
  check_spelling(config.find("distributed.pipeline"), "distributed.pipeline.", {"pp_microbatch_size"}, recipe);
  check_spelling(config.child("step_scheduler"), "step_scheduler.",
                 {"global_batch_size", "local_batch_size", "max_steps"}, recipe);
}

void apply(const std::vector<Incompatibility>& rules, const Value& config, Recipe& recipe) {
  std::ranges::move(check_incompatibilities(rules, config, recipe.stage), std::back_inserter(recipe.problems));
}

}  // namespace

std::optional<Mesh> check_config(ReadContext& context, const Resolved& resolved, bool has_mesh, Recipe& recipe) {
  const Value& config = resolved.config;
  check_keys(config, recipe);
  check_targets(context.python, config, recipe);
  apply(automodel_incompatibilities(), config, recipe);
  check_project_rules(context, config, recipe);
  auto mesh = has_mesh ? read_mesh(resolved, recipe.places, recipe.problems) : std::nullopt;
  if (mesh && mesh->ep > 1) mesh->experts = context.experts.of(config, recipe.work.variables);
  return mesh;
}

void check_project_rules(const ReadContext& context, const Value& config, Recipe& recipe) {
  apply(context.project->rules, config, recipe);
}

}  // namespace meshci::recipes
