#pragma once

// What Slurm is given for one attempt. Pure.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/core/engine.h"
#include "common/core/launch.h"
#include "common/core/time.h"
#include "scheduler/executors/executor.h"

namespace meshci::executors {

// The batch script prints these, so its output tells how far it got when Slurm no longer does.
constexpr std::string_view kSetUpBegins = "running the set-up lines";
constexpr std::string_view kSetUpFailed = "a set-up line failed: ";
constexpr std::string_view kAgentsStart = "starting the agents of Slurm job ";
constexpr std::string_view kAgentsEnded = "the agents have ended with status ";

// It holds the attempt's key. Ids are reused after a controller's crash, so only this identifies a job.
std::string batch_job_name(const Allocation& allocation);

// The attempt's key, or nothing if meshci did not name the job.
std::optional<std::string> key_in(std::string_view job_name);

// Whether the job takes whole nodes, and so all their CPUs.
bool is_exclusive(const Order& order);

// The options that say what nodes are wanted.
std::vector<std::string> resource_options(int nodes, const Order& order);

std::vector<std::string> sbatch_command(const Allocation& allocation, const Order& order);

std::string batch_script(const Allocation& allocation, const Order& order);

// claim.cpp: An attempt's claim is a symbolic link, which even NFS makes whole or not at all. Its target is text: the
// batch job's id and the time in microseconds, or the word `withdrawn`.

struct Claim {
  std::optional<std::int64_t> job_id;  // Empty if the driver made it.
  Time made_at;
};

std::optional<Claim> read_claim(const AttemptDir& dir);

// Does nothing if a batch job was first.
void claim_for_driver(const AttemptDir& dir);

// Lines of bash that make the claim, or else end the script.
std::string claiming_lines(const AttemptDir& dir, const Engine& engine);

}  // namespace meshci::executors
