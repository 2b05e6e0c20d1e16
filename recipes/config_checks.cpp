#include "recipes/config_checks.h"

#include <algorithm>

#include <fmt/core.h>

#include "recipes/blocks.h"

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

void check_target(PythonTree& python, const Value& target, Severity severity, Recipe& recipe) {
  const PythonTree::Answer& answer = python.look_up(target.text);
  recipe.inputs.insert(answer.consulted.begin(), answer.consulted.end());
  if (answer.presence == PythonTree::Presence::found) return;
  const bool is_missing = answer.presence == PythonTree::Presence::missing;
  recipe.problems.push_back(
      {ProblemCode::target_not_found, is_missing ? severity : Severity::warning,
       fmt::format("{} is {}, but {} {} {}", target.key, target.text, answer.place,
                   is_missing ? "does not define" : "may not define", answer.name),
       std::max(target.line, 1),
       answer.nearest ? fmt::format("did you mean {}?", *answer.nearest) : "name the module that defines it"});
}

// Automodel's loader imports both kinds of key as it reads the file, whether or not their section is used. A native
// recipe's command may have a loader of its own, to which `output_fn` is a file's name.
void check_targets(ReadContext& context, const Value& section, Severity severity, Recipe& recipe) {
  for (const Value& value : section.children) {
    // The `ci:` block holds overrides for other scopes and cells. This job's overrides have been applied.
    if (value.key == "ci") continue;
    const bool is_target = value.key == "_target_";
    const bool may_be_unused =
        !context.imports_every_target && !is_target && (value.key.starts_with('_') || value.key.ends_with("_fn"));
    const Severity own = may_be_unused ? Severity::warning : severity;
    if (value.is(Kind::scalar) && (is_target || value.key.ends_with("_fn")))
      check_target(context.python, value, own, recipe);
    check_targets(context, value, own, recipe);
  }
}

// The framework's keys differ between its commits, so there is no list of them. A key is reported if it nearly spells
// one of `deciding` that is absent, or if the framework's source never mentions it.
void check_section(const Value& config, const std::string& path, const std::set<std::string>& deciding,
                   Vocabulary* vocabulary, Recipe& recipe) {
  const Value* section = path.empty() ? &config : config.find(path);
  if (section == nullptr || !section->is(Kind::map)) return;
  std::set<std::string> absent = deciding;
  for (const Value& entry : section->children) absent.erase(entry.key);
  for (const Value& entry : section->children) {
    // A leading underscore is how recipes put a section aside, or hold an anchor.
    if (deciding.contains(entry.key) || entry.key.starts_with('_') || entry.key == "ci") continue;
    if (entry.line == 0) continue;  // It is not the recipe's own.
    if (vocabulary != nullptr && vocabulary->has(entry.key)) continue;
    const auto likely = nearest(entry.key, absent);
    const bool is_pasted = entry.key.starts_with("\u00A0");
    if (!likely && !is_pasted && vocabulary == nullptr) continue;
    std::string fix = likely ? fmt::format("did you mean {}?", *likely) : "check its spelling, or remove it";
    recipe.problems.push_back({ProblemCode::unread_key, Severity::warning,
                               fmt::format("nothing is known to read {}{}{}", path, path.empty() ? "" : ".", entry.key),
                               entry.line,
                               is_pasted ? "it is indented with no-break spaces: use ordinary ones" : std::move(fix)});
  }
}

void check_keys(ReadContext& context, const Value& config, Recipe& recipe) {
  // A recipe of another class may be read by a script outside the package.
  Vocabulary* words = context.vocabulary && recipe.mesh_severity == Severity::error ? &*context.vocabulary : nullptr;
  check_section(config, "", {"distributed", "step_scheduler"}, words, recipe);
  check_section(config, "distributed",
                {"strategy", "pipeline", "dp_size", "dp_replicate_size", "tp_size", "cp_size", "pp_size", "ep_size"},
                words, recipe);
  check_section(config, "distributed.pipeline", {"pp_microbatch_size"}, words, recipe);
  check_section(config, "step_scheduler", {"global_batch_size", "local_batch_size", "max_steps"}, words, recipe);
}

void apply(const std::vector<Incompatibility>& rules, const Value& config, Recipe& recipe) {
  std::ranges::move(check_incompatibilities(rules, config, recipe.stage), std::back_inserter(recipe.problems));
}

}  // namespace

std::optional<Mesh> check_config(ReadContext& context, const Resolved& resolved, bool has_mesh, Recipe& recipe) {
  const Value& config = resolved.config;
  check_keys(context, config, recipe);
  check_targets(context, config, recipe.mesh_severity, recipe);
  apply(automodel_incompatibilities(), config, recipe);
  check_project_rules(context, config, recipe);
  auto mesh = has_mesh ? read_mesh(context.format->rules(), resolved, recipe.places, recipe.problems) : std::nullopt;
  if (mesh && !context.needs_pipeline_block) mesh->has_pipeline_block = true;
  if (mesh && mesh->ep > 1) mesh->experts = context.experts.of(config, recipe.work.variables, recipe.inputs);
  return mesh;
}

void check_torchtitan_keys(const Value& config, Recipe& recipe) {
  check_section(config, "", {"parallelism", "training"}, nullptr, recipe);
  check_section(config, "parallelism",
                {"data_parallel_replicate_degree", "data_parallel_shard_degree", "tensor_parallel_degree",
                 "context_parallel_degree", "pipeline_parallel_degree", "expert_parallel_degree",
                 "expert_tensor_parallel_degree", "pipeline_parallel_microbatch_size", "pipeline_parallel_schedule"},
                nullptr, recipe);
  check_section(config, "training", {"local_batch_size", "global_batch_size"}, nullptr, recipe);
}

void check_project_rules(const ReadContext& context, const Value& config, Recipe& recipe) {
  apply(context.project->rules, config, recipe);
}

}  // namespace meshci::recipes
