#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/core/confinement.h"
#include "common/core/engine.h"
#include "common/core/remote_settings.h"

namespace meshci {

constexpr int kMaxNodes = 16384;
constexpr int kMaxRanksPerNode = 1024;

struct Cluster {
  std::string name;
  ExecutorKind executor = ExecutorKind::local;
  int nodes = 1;
  int gpus_per_node = 1;  // On a local cluster, the ranks that a node takes, with or without GPUs.
  std::optional<double> gpu_memory_gib;
  std::vector<std::string> tags;
  bool is_default = false;
  std::string work_dir;  // Absolute, or empty for a folder in the state directory.
  std::string probe_backend = "auto";
  std::vector<std::string> pass_env;  // Patterns of variables that jobs inherit, beyond the built-in ones.
  // Caps on what one project has queued or running at once.
  std::optional<int> max_jobs;
  std::optional<int> max_nodes;
  // A host on which this many jobs have met hardware or network faults is left out for `exclude_for`. 0 means never.
  int exclude_after = 3;
  std::chrono::seconds exclude_for = std::chrono::hours(6);
  RemoteSettings remote;
  std::optional<Confinement> confinement;  // Set in a pull request's pipeline, and never by a project file.

  const Engine& engine() const { return engine_of(executor); }
};

}  // namespace meshci
