#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/names.h"

namespace meshci {

constexpr int kMaxNodes = 16384;
constexpr int kMaxRanksPerNode = 1024;

enum class ExecutorKind { local, slurm };
constexpr auto names_of(ExecutorKind) { return name_list("local", "slurm"); }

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
};

}  // namespace meshci
