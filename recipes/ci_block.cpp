#include "recipes/ci_block.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "common/core/cluster.h"
#include "recipes/blocks.h"
#include "recipes/format.h"

namespace meshci::recipes {
namespace {

bool is_variable_name(const std::string& name) {
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, allowed);
}

LocatedVariables read_variables(Fields& ci) {
  LocatedVariables variables = read_env_vars(ci);
  for (const auto& [key, name] : kKeysForVariables) {
    if (const auto number = ci.integer(key, 0, kMaxBatchSize)) {
      Value value = Value::scalar(std::to_string(*number), false, ci.line_of(key));
      value.key = std::string("ci.") + key;
      variables.try_emplace(name, std::move(value));
    }
  }
  return variables;
}

void read_size(Fields& ci, Recipe& recipe) {
  recipe.nodes = ci.count("nodes", kMaxNodes);
  recipe.ranks_per_node = ci.count("nproc_per_node", kMaxRanksPerNode);
  recipe.world = ci.count("world_size", kMaxNodes * kMaxRanksPerNode);
  recipe.segment = ci.count("segment", kMaxNodes);
  if (recipe.nodes && recipe.world) ci.error("world_size", "and ci.nodes are both set", "keep one");
  for (const char* key : {"nodes", "nproc_per_node", "world_size", "segment"}) {
    if (ci.value(key) != nullptr) recipe.places.lines[std::string("ci.") + key] = ci.line_of(key);
  }
}

std::optional<Robustness> read_robustness(Fields block) {
  if (block.entries().empty()) return std::nullopt;
  // The test reads these as Python does, so a value of another type is no error.
  const auto is_on = [&](const char* key) {
    const Value* value = block.value(key);
    return value != nullptr && value->as_flag().value_or(true);
  };
  Robustness robustness{.isolated = is_on("process_isolation")};
  std::vector<std::string>& steps = robustness.steps;
  if (is_on("check_source_load_parity")) steps = {"source_load_reference", "source_load_parity"};
  steps.insert(steps.end(), {"train_and_save", "automodel_reload"});
  if (!is_on("skip_hf_reload")) steps.emplace_back("hf_reload");
  if (!is_on("no_check_resume")) steps.emplace_back("resume");
  return robustness;
}

void read_command(Fields& ci, Work& work) {
  work.command = ci.text("command").value_or("");
  work.launcher = ci.choice<Launcher>("launcher").value_or(Launcher::ranks);
  work.python = ci.text("python").value_or("");
  if (!work.python.empty() && (work.python.find('/') == std::string::npos || work.python.starts_with('~')))
    ci.error("python", "is not a path", "give it in full, or from the tree's root, as in .venv/bin/python");
  read_ci_format(ci);  // Only to report a wrong name.
  if (ci.value("probe") == nullptr) return;
  if (ci.value("command") != nullptr) {
    ci.error("probe", "and ci.command are both set", "keep one; a command can itself call `meshci-probe NAME --json`");
  }
  if (std::exchange(work.launcher, Launcher::ranks) != Launcher::ranks) {
    ci.warn(ProblemCode::unread_key, "launcher", "has no effect: a probe runs once a rank", "remove it");
  }
  work.command = probe_command(ci);
}

void read_variants(Fields& ci, CiExtras& extras) {
  const bool vllm_is_broken = !ci.text("vllm_deploy_known_issue_id").value_or("").empty();
  if (ci.flag("vllm_deploy").value_or(false) && !vllm_is_broken) extras.variants.emplace_back("vllm_deploy");
  for (const char* variant : {"embed_eval", "rerank_eval"}) {
    if (ci.flag(variant).value_or(false)) extras.variants.emplace_back(variant);
  }
  extras.vllm_deploy_time = ci.duration("vllm_deploy_time");
  extras.vllm_deploy_gpus = ci.count("vllm_deploy_gpus", kMaxRanksPerNode);
}

// Upstream documents no type for it, so another one is no reason to block a job.
bool read_multiplier(Fields& ci) {
  const Value* value = ci.value("node_multiplier");
  if (value != nullptr && !value->as_flag()) {
    ci.warn(ProblemCode::doubtful_value, "node_multiplier", "is neither true nor false, so it has no effect",
            "write true or false");
  }
  return value != nullptr && value->as_flag().value_or(false);
}

// The block is read before any phase's overrides are applied.
void check_phase(Fields& ci, const std::string& phase) {
  const Value* overrides = ci.value(phase);
  const auto is_ci_key = [](const Value& entry) { return entry.key.starts_with("ci."); };
  if (overrides != nullptr && std::ranges::any_of(overrides->children, is_ci_key)) {
    ci.warn(ProblemCode::unread_key, phase, "overrides a key of `ci:`, which has no effect",
            "use the scope's `ci:` in the project file, or a recipe for each scope");
  }
}

void check_other_keys(Fields& ci, const std::set<std::string>& phases) {
  // The job itself reads these.
  for (const char* key : {"vllm_smoke_test", "vllm_enable_expert_parallel", "downstream_eval"}) ci.value(key);
  ci.value("matrix");  // It has been expanded by now.
  for (const char* phase : {"nightly", "release", "convergence", "performance"}) ci.section(phase);
  for (const std::string& phase : phases) check_phase(ci, phase);
  ci.warn_of_unread_keys();
}

}  // namespace

LocatedVariables read_env_vars(Fields& fields) {
  LocatedVariables variables;
  Fields given = fields.section("env_vars");
  for (const Value& entry : given.entries()) {
    if (is_variable_name(entry.key)) {
      variables[entry.key] = Value::scalar(given.text(entry.key).value_or(""), false, entry.line);
      variables[entry.key].key = "ci.env_vars." + entry.key;
    } else {
      given.error(entry.key, "cannot be a variable's name", "use letters, digits and _");
    }
  }
  return variables;
}

CiExtras read_ci_block(const Value& config, const std::set<std::string>& phases, Recipe& recipe) {
  Fields ci = Fields(&config, "", recipe.problems).section("ci");
  recipe.owner = ci.text("recipe_owner").value_or("");
  recipe.time_limit = ci.duration("time").value_or(recipe.time_limit);
  recipe.timeouts = {.stall = ci.duration("stall_timeout"), .startup = ci.duration("startup_timeout")};
  read_size(ci, recipe);
  recipe.cluster_tag = ci.text("cluster_tag").value_or("");
  if (!recipe.cluster_tag.empty()) recipe.places.lines["ci.cluster_tag"] = ci.line_of("cluster_tag");
  recipe.allow_failure = ci.flag("allow_failure").value_or(false);
  read_command(ci, recipe.work);
  recipe.work.record = ci.flag("record").value_or(true);
  recipe.work.expectation = read_expectation(ci);
  if (const Value* block = config.child("ci")) recipe.places.lines["ci"] = block->line;

  CiExtras extras{.variables = read_variables(ci)};
  for (const auto& [name, value] : extras.variables) recipe.work.variables[name] = value.text;
  extras.known_issue_id = ci.text("known_issue_id").value_or("");
  extras.node_multiplier = read_multiplier(ci);
  extras.robustness = read_robustness(ci.section("checkpoint_robustness"));
  read_variants(ci, extras);
  check_other_keys(ci, phases);
  return extras;
}

}  // namespace meshci::recipes
