#include "recipes/format.h"

#include <cassert>

#include "recipes/formats.h"

namespace meshci::recipes {
namespace {

const Format* read_format(Fields& fields, bool is_ci_block) {
  std::vector<const Format*> allowed;
  std::vector<std::string_view> names;
  for (const Format& format : formats()) {
    if (is_ci_block && !format.can_be_ci_format) continue;
    allowed.push_back(&format);
    names.push_back(format.name);
  }
  const auto chosen = fields.choice("format", names);
  return chosen ? allowed[*chosen] : nullptr;
}

}  // namespace

std::span<const Format> formats() {
  static const std::vector<Format> table = {
      {.name = "native",
       .scopes_for_init = native_scopes,
       .read_jobs = read_native,
       .layers = native_layers(),
       .project_keys = {"python"},
       .later_phases = {kRobustnessPhase},
       .can_be_ci_format = true,
       .obeys_ci_format = true,
       .mesh_rules = &kAutomodelMeshRules,  // A native recipe writes its mesh with Automodel's keys.
       .step_count_keys = {"step_scheduler.max_steps", "training.steps"},
       .expects_gpu_cluster = false},
      {.name = "automodel",
       .recognises = is_automodel_tree,
       .built_in_scopes = BuiltInScopes{load_automodel_scopes, read_automodel_scope},
       .read_jobs = read_automodel_recipe,
       .layers = native_layers(),
       .project_keys = {"commands"},
       .later_phases = {kRobustnessPhase},
       .can_be_ci_format = true,
       .mesh_rules = &kAutomodelMeshRules,
       .step_count_keys = {"step_scheduler.max_steps", "training.steps"},
       .default_golden = "tests/ci_tests/golden_values/{suite}/{folder}/{stem}_{gpu}.jsonl",
       .gpus_per_node = 8,
       .upstream_tags = {"h100", "gb200", "gb10"}},
      {.name = "torchtitan",
       .recognises = is_torchtitan_tree,
       .scopes_for_init = torchtitan_scopes,
       .default_patterns = torchtitan_patterns,
       .read_jobs = read_torchtitan,
       .layers = torchtitan_layers(),
       .project_keys = {"python", "base_config"},
       .can_be_ci_format = true,
       .obeys_ci_format = true,
       .runs_python = true,
       .mesh_rules = &kTorchtitanMeshRules,
       .step_count_keys = {"training.steps"}},
      {.name = "autodeploy",
       .recognises = is_autodeploy_tree,
       .scopes_for_init = [](const platform::Path&) { return PatternsByScope{{"nightly", {kAutodeployRegistry}}}; },
       .default_patterns = [](const platform::Path&) { return std::vector<std::string>{kAutodeployRegistry}; },
       .read_jobs = read_autodeploy},
  };
  return table;
}

const MeshRules& Format::rules() const {
  assert(mesh_rules != nullptr && "a format that reads a mesh must name its rules in its row");
  return *mesh_rules;
}

const Format& format_of_tree(const platform::Path& tree) {
  for (const Format& format : formats()) {
    if (format.recognises != nullptr && format.recognises(tree)) return format;
  }
  return formats().front();
}

const Format* read_project_format(Fields& project) { return read_format(project, false); }

const Format* read_ci_format(Fields& ci) { return read_format(ci, true); }

}  // namespace meshci::recipes
