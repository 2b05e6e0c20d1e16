#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

enum class Severity { error, warning };
constexpr auto names_of(Severity) { return name_list("error", "warning"); }

enum class ProblemCode {
  invalid_recipe,
  unread_key,
  doubtful_value,
  world_not_divisible,
  ep_not_divisible,
  mesh_exceeds_world,
  too_few_microbatches,
  batch_not_divisible,
  dp_replicate_invalid,
  pipeline_missing,
  strategy_conflict,
  cluster_too_small,
  experts_not_divisible,
  mesh_below_world,
  etp_invalid,
  microbatch_not_divisible,
  sections_conflict,
  incompatible,
  target_not_found,
  nodes_inferred,
  time_limit_unfit,
  golden_unfit,
  tokens_not_divisible,
  ep_below_tp,
  no_such_cluster,
};
constexpr auto names_of(ProblemCode) {
  return name_list("invalid_recipe", "unread_key", "doubtful_value", "world_not_divisible", "ep_not_divisible",
                   "mesh_exceeds_world", "too_few_microbatches", "batch_not_divisible", "dp_replicate_invalid",
                   "pipeline_missing", "strategy_conflict", "cluster_too_small", "experts_not_divisible",
                   "mesh_below_world", "etp_invalid", "microbatch_not_divisible", "sections_conflict", "incompatible",
                   "target_not_found", "nodes_inferred", "time_limit_unfit", "golden_unfit", "tokens_not_divisible",
                   "ep_below_tp", "no_such_cluster");
}

// Something wrong with a recipe, found before any node is allocated. An error blocks the job.
struct Problem {
  ProblemCode code = ProblemCode::invalid_recipe;
  Severity severity = Severity::error;
  std::string message;
  int line = 0;  // In the recipe's file, from 1.
  std::string fix;
};

inline bool has_error(const std::vector<Problem>& problems) {
  return std::ranges::any_of(problems, [](const Problem& problem) { return problem.severity == Severity::error; });
}

}  // namespace meshci
