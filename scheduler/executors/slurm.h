#pragma once

#include <functional>
#include <map>

#include "common/platform/process.h"
#include "scheduler/executors/executor.h"
#include "scheduler/executors/slurm_text.h"

namespace meshci::executors {

// Runs one of Slurm's commands, with a deadline. It gets only `variables` and what it needs to find the cluster: sbatch
// hands its whole environment to the job, and SBATCH_* or SQUEUE_* variables would change what the commands do.
platform::Captured run_slurm(const std::vector<std::string>& argv, const Variables& variables = {});

// Runs each attempt as one batch job, on the Slurm that this machine's commands talk to.
class SlurmExecutor final : public Executor {
 public:
  using Run = std::function<platform::Captured(const std::vector<std::string>&, const Variables&)>;

  explicit SlurmExecutor(Run run = run_slurm) : run_(std::move(run)) {}

  Receipt submit(const Allocation& allocation, const Order& order) override;
  // Also cancels the jobs that can only be duplicates, and those of withdrawn attempts.
  std::vector<ExecutorStatus> poll(const std::vector<Allocation>& allocations) override;
  void withdraw(const Allocation& allocation) override;
  bool kill(const Allocation& allocation) override;

  JobEnding ending_of(std::string_view state) const override { return ending_in(state); }
  LineMeaning meaning_of(std::string_view line) const override { return meaning_in(line); }
  std::vector<std::string> missing_commands() const override;
  Checkup check(const Order& order, int nodes) const override;
  std::vector<Cluster> find_clusters() const override;

 private:
  Receipt sbatch(const Allocation& allocation, const Order& order);
  void cancel(const Allocation& allocation);
  void ask_accounting(const std::vector<Allocation>& allocations, std::vector<ExecutorStatus>& statuses);

  Run run_;
  // An unreachable controller costs each call ten seconds, so after one such call the rest wait for the next poll.
  // They are kept by cluster, since the error may be a limit of one cluster's account or QOS.
  std::map<std::string, std::string> sbatch_errors_;
  bool is_unreachable_ = false;
};

}  // namespace meshci::executors
