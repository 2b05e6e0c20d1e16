#pragma once

// What Slurm is given for one attempt. Pure.

#include <string>
#include <vector>

#include "scheduler/executors/executor.h"

namespace meshci::executors {

// The batch script prints these, so its output tells how far it got when Slurm no longer does.
constexpr std::string_view kSetUpFailed = "a set-up line failed: ";
constexpr std::string_view kAgentsStart = "starting the agents of Slurm job ";
constexpr std::string_view kAgentsEnded = "the agents have ended with status ";

// It holds the attempt's key. Ids are reused after a controller's crash, so only this identifies a job.
std::string batch_job_name(const Allocation& allocation);

// The options that say what nodes are wanted.
std::vector<std::string> resource_options(int nodes, const Order& order);

std::vector<std::string> sbatch_command(const Allocation& allocation, const Order& order);

std::string batch_script(const Allocation& allocation, const Order& order);

}  // namespace meshci::executors
