#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/names.h"
#include "core/problem.h"
#include "core/recipe.h"

namespace meshci {

enum class NodesSource { declared, inferred, by_default };
constexpr auto names_of(NodesSource) { return name_list("declared", "inferred", "default"); }

struct PlannedJob {
  std::string name;
  std::string recipe;
  std::optional<std::string> variant;
  std::string stage;
  std::string owner;
  std::string cluster;
  int nodes = 1;
  int gpus_per_node = 1;
  NodesSource nodes_source = NodesSource::by_default;
  std::chrono::seconds time_limit{0};
  bool allow_failure = false;
  std::vector<Problem> problems;
  Work work;  // Large, so not part of the JSON form, and left empty in a stored pipeline: see Store::work_of.
  std::optional<Mesh> mesh;  // Not part of the JSON form either.

  bool blocked() const { return has_error(problems); }
  int world_size() const { return nodes * gpus_per_node; }
};

struct Plan {
  std::string project;
  std::string scope;
  std::vector<PlannedJob> jobs;
  std::vector<SkippedRecipe> skipped;
};

}  // namespace meshci
