#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/core/job_key.h"
#include "common/core/names.h"
#include "common/core/problem.h"
#include "common/core/recipe.h"
#include "common/core/selection.h"

namespace meshci {

enum class NodesSource { declared, inferred, by_default };
constexpr auto names_of(NodesSource) { return name_list("declared", "inferred", "default"); }

enum class PlanStatus { ready, blocked, quarantined };
constexpr auto names_of(PlanStatus) { return name_list("ready", "blocked", "quarantined"); }

constexpr const char* kInferredCaveat =
    "An inferred count is the fewest nodes on which the mesh starts. The model may need more to fit in memory.";

// What is stored and shown of a job's plan.
struct JobPlan {
  std::string name;
  std::string recipe;
  std::optional<std::string> variant;
  MatrixCell matrix;
  std::optional<std::string> needs;  // The job that must pass first.
  std::optional<std::string> quarantine;
  std::string stage;
  std::string owner;
  std::string cluster;
  int nodes = 1;
  int gpus_per_node = 1;
  NodesSource nodes_source = NodesSource::by_default;
  std::optional<int> next_nodes;  // Where ci.nodes is unset: the next value of it that starts, and uses its ranks.
  std::optional<int> segment;     // As in Recipe.
  std::chrono::seconds time_limit{0};
  bool allow_failure = false;
  std::vector<Problem> problems;
  StallTimeouts timeouts;
  bool touched = false;               // One of its files has changed since the scope last ran.
  std::optional<std::string> golden;  // Relative to the tree. It need not exist yet.
  bool has_phases = false;            // It trains more than once, and each time has a curve of its own.
  std::optional<JobChoice> choice;    // Set if a change selected it.

  JobKey key() const { return {recipe, variant, cluster}; }
  bool blocked() const { return has_error(problems); }
  int world_size() const { return nodes * gpus_per_node; }
  PlanStatus status() const;
  double gpu_hours() const;  // At its time limit.
};

// A job as the planner makes it. Its work is stored apart, since it is large and seldom needed.
struct PlannedJob : JobPlan {
  Work work;
  std::optional<Mesh> mesh;
  int nodes_to_declare = 1;  // The ci.nodes that would give `nodes`, which ci.node_multiplier can make differ.
  int ci_line = 1;
  std::set<std::string> inputs;
};

struct Plan {
  std::string project;
  std::string scope;
  std::vector<PlannedJob> jobs;
  std::vector<SkippedRecipe> skipped;
  std::optional<Selection> selection;  // Set if it holds only the jobs that a change selects.

  double gpu_hours(PlanStatus status) const;  // Of the jobs with that status, at their time limits.
  double gpu_hours_blocked() const { return gpu_hours(PlanStatus::blocked); }
  bool has_inferred_nodes() const;
};

}  // namespace meshci
