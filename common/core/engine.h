#pragma once

// An engine is what starts the agents of an attempt: this machine, or a cluster's workload manager. Code outside
// scheduler/executors knows an engine only by its row here, and by the neutral words of its executor.

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace meshci {

struct Engine {
  std::string_view name;   // As a project file's `executor` gives it.
  std::string_view title;  // For messages.
  // It gives each attempt a job id, starts it when it has room, and says how it ended.
  bool has_queue = false;
  // It chooses hosts other than this machine. They have their own clocks and GPUs, and see only the work_dir.
  bool is_remote = false;
  std::string_view job_id_variable;  // The engine sets this one in a job.
};

// The rows are in the order of the enum.
enum class ExecutorKind { local, slurm };
inline constexpr std::array kEngines = {
    Engine{.name = "local", .title = "this machine"},
    Engine{.name = "slurm", .title = "Slurm", .has_queue = true, .is_remote = true, .job_id_variable = "SLURM_JOB_ID"},
};

constexpr const Engine& engine_of(ExecutorKind kind) { return kEngines.at(static_cast<std::size_t>(kind)); }

constexpr auto names_of(ExecutorKind /*kind*/) {
  std::array<std::string_view, kEngines.size()> names;
  std::ranges::transform(kEngines, names.begin(), &Engine::name);
  return names;
}

// Why an engine says that a job ended.
enum class EndReason {
  unknown,    // It has not said.
  completed,  // The job exited by itself, with 0.
  failed,     // The job exited by itself, with another status.
  cancelled,
  preempted,
  time_limit,
  deadline,  // It could not start in time.
  out_of_memory,
  node_failure,
};

// A host of a job that its engine has taken out of service.
struct FaultyHost {
  std::string host;
  std::string reason;  // In the words of the engine or its operators.

  bool operator==(const FaultyHost&) const = default;
};

struct JobEnding {
  EndReason reason = EndReason::unknown;
  // These two are for the diagnosis of a job that the engine ended.
  std::string summary;   // "Slurm preempted the job"
  std::string evidence;  // "Slurm's state: PREEMPTED"
};

}  // namespace meshci
