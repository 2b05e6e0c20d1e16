#pragma once

// What an attempt's files and Slurm's queue say of it together.

#include <cstdint>
#include <string>
#include <vector>

#include "scheduler/executors/executor.h"
#include "scheduler/executors/slurm_text.h"

namespace meshci::executors {

struct SlurmStatus : ExecutorStatus {
  std::string name;                               // Of its batch job.
  std::string state_in_output;                    // How the job has ended, by its own output.
  std::vector<std::string> hosts_without_agents;  // Of those that Slurm gave it.
  std::vector<std::int64_t> duplicates;           // Live jobs of its name that cannot get its claim.

  bool operator==(const SlurmStatus&) const = default;
};

bool is_live(const JobRow& row);

// `rows` are those that bear the attempt's name, and `queue_error` is why there are none, if squeue failed.
SlurmStatus read_status(const Allocation& allocation, const std::vector<JobRow>& rows, const std::string& queue_error);

}  // namespace meshci::executors
