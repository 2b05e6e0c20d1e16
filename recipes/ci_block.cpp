#include "recipes/ci_block.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/cluster.h"
#include "recipes/fields.h"
#include "recipes/probe_block.h"

namespace meshci::recipes {
namespace {

std::optional<int> count(Fields& ci, const std::string& key, int most) {
  const auto number = ci.integer(key, 1, most);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

bool is_variable_name(const std::string& name) {
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, allowed);
}

LocatedVariables read_variables(Fields& ci) {
  LocatedVariables variables;
  for (const auto& [key, name] : {std::pair("max_steps", "MAX_STEPS"),
                                  std::pair("local_batch_size", "LOCAL_BATCH_SIZE"), std::pair("ep_size", "EP_SIZE")}) {
    if (const auto number = ci.integer(key, 0, kMaxBatchSize)) {
      variables[name] = Value::scalar(std::to_string(*number), false, ci.line_of(key));
    }
  }
  Fields given = ci.section("env_vars");
  for (const Value& entry : given.entries()) {
    if (is_variable_name(entry.key)) {
      variables[entry.key] = Value::scalar(given.text(entry.key).value_or(""), false, entry.line);
    } else {
      given.error(entry.key, "cannot be a variable's name", "use letters, digits and _");
    }
  }
  return variables;
}

void read_command(Fields& ci, Work& work) {
  work.command = ci.text("command").value_or("");
  work.launcher = ci.choice<Launcher>("launcher").value_or(Launcher::ranks);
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
  extras.vllm_deploy_gpus = count(ci, "vllm_deploy_gpus", kMaxRanksPerNode);
}

void check_other_keys(Fields& ci, const std::set<std::string>& phases) {
  // The job itself reads these.
  for (const char* key : {"vllm_smoke_test", "vllm_enable_expert_parallel", "downstream_eval"}) ci.value(key);
  // Whoever writes one of these expects a protection, and must know that there is none.
  for (const char* key : {"stall_timeout", "golden", "node_multiplier"}) {
    if (ci.value(key) != nullptr) {
      ci.warn(ProblemCode::unread_key, key, "has no effect in this version of meshci", "do not rely on it");
    }
  }
  for (const char* phase : {"nightly", "release", "convergence", "performance"}) ci.section(phase);
  for (const std::string& phase : phases) ci.value(phase);
  ci.warn_of_unread_keys();
}

}  // namespace

CiExtras read_ci_block(const Value& config, const std::set<std::string>& phases, Recipe& recipe) {
  Fields ci = Fields(&config, "", recipe.problems).section("ci");
  recipe.owner = ci.text("recipe_owner").value_or("");
  recipe.time_limit = ci.duration("time").value_or(recipe.time_limit);
  recipe.nodes = count(ci, "nodes", kMaxNodes);
  recipe.ranks_per_node = count(ci, "nproc_per_node", kMaxRanksPerNode);
  recipe.cluster_tag = ci.text("cluster_tag").value_or("");
  recipe.allow_failure = ci.flag("allow_failure").value_or(false);
  read_command(ci, recipe.work);
  for (const char* key : {"nodes", "nproc_per_node"}) {
    if (ci.value(key) != nullptr) recipe.lines[std::string("ci.") + key] = ci.line_of(key);
  }
  if (const Value* block = config.child("ci")) recipe.lines["ci"] = block->line;

  CiExtras extras{.variables = read_variables(ci)};
  for (const auto& [name, value] : extras.variables) recipe.work.variables[name] = value.text;
  extras.known_issue_id = ci.text("known_issue_id").value_or("");
  extras.has_robustness = !ci.section("checkpoint_robustness").entries().empty();
  read_variants(ci, extras);
  check_other_keys(ci, phases);
  return extras;
}

}  // namespace meshci::recipes
