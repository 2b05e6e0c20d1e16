#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

enum class GpuRequest { gpus_per_node, gres, none };
constexpr auto names_of(GpuRequest) { return name_list("gpus-per-node", "gres", "none"); }

enum class ContainerRuntime { pyxis, apptainer };
constexpr auto names_of(ContainerRuntime) { return name_list("pyxis", "apptainer"); }

struct Container {
  ContainerRuntime runtime = ContainerRuntime::pyxis;
  std::string image;
  std::vector<std::string> mounts;  // SOURCE, SOURCE:TARGET or SOURCE:TARGET:FLAGS.
  std::vector<std::string> args;
};

// How a remote engine is asked for nodes, and what is set up on them. An empty text leaves the choice to the engine.
// docs/slurm.md has each key.
struct RemoteSettings {
  std::string partition;
  std::string account;
  std::string qos;
  std::string constraint;
  GpuRequest gpu_request = GpuRequest::gpus_per_node;
  std::string gpu_type;
  bool exclusive = true;            // For jobs that take all of a node's GPUs.
  std::optional<int> cpus_per_gpu;  // For the others.
  std::optional<int> segment;       // The most nodes that a job asks for in one NVLink domain.
  std::vector<std::string> sbatch_args;
  std::vector<std::string> srun_args;
  std::vector<std::string> setup;  // Lines of bash.
  std::optional<Container> container;
  std::string programs;  // A folder on the nodes, in place of a copy of meshci's own.

  std::chrono::seconds time_margin = std::chrono::minutes(5);
  std::chrono::seconds max_queue_time = std::chrono::hours(12);
  std::chrono::seconds grace = std::chrono::minutes(1);
  std::chrono::seconds poll_interval{2};
};

}  // namespace meshci
