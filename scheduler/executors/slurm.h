#pragma once

#include <functional>
#include <map>

#include "common/platform/process.h"
#include "scheduler/executors/executor.h"
#include "scheduler/executors/slurm_status.h"
#include "scheduler/executors/slurm_text.h"

namespace meshci::executors {

// Runs one of Slurm's commands, with a deadline. It gets only `variables` and what it needs to find the cluster: sbatch
// hands its whole environment to the job, and SBATCH_* or SQUEUE_* variables would change what the commands do.
platform::Captured run_slurm(const std::vector<std::string>& argv, const Variables& variables = {});

// The option that picks this user's jobs.
std::string own_jobs();

// Runs each attempt as one batch job, on the Slurm that this machine's commands talk to.
class SlurmExecutor final : public Executor {
 public:
  using Run = std::function<platform::Captured(const std::vector<std::string>&, const Variables&)>;

  explicit SlurmExecutor(Run run = run_slurm) : run_(std::move(run)) {}

  Receipt submit(const Allocation& allocation, const Order& order) override;
  // Also cancels the jobs that can only be duplicates, and those of withdrawn attempts.
  std::vector<ExecutorStatus> poll(const std::vector<Allocation>& allocations) override;
  void cancel_leftovers(const std::function<bool(const std::string&)>& has_ended) override;
  void withdraw(const Allocation& allocation) override;
  bool kill(const Allocation& allocation) override;
  bool kill_without_files(const Allocation& allocation) override;

  JobEnding ending_of(std::string_view state) const override { return ending_in(state); }
  LineMeaning meaning_of(std::string_view line) const override { return meaning_in(line); }
  std::set<int> nodes_ended_by(std::string_view line) const override { return tasks_ended_by(line); }
  std::vector<std::string> missing_commands() const override;
  Checkup check(const Order& order, int nodes) const override;
  std::vector<Cluster> find_clusters() const override;

 private:
  Order with_cpus(Order order, std::map<std::string, bool>& has_default) const;
  Receipt sbatch(const Allocation& allocation, const Order& order);
  void cancel(const Allocation& allocation);
  void scancel(std::vector<std::string> arguments);

  // slurm_poll.cpp
  void read_queue();
  std::vector<SlurmStatus> look_at(const std::vector<Allocation>& allocations) const;
  void cancel_duplicates(std::vector<SlurmStatus>& statuses);
  void ask_accounting(const std::vector<Allocation>& allocations, std::vector<SlurmStatus>& statuses) const;
  void ask_about_nodes(const std::vector<Allocation>& allocations, std::vector<SlurmStatus>& statuses) const;

  Run run_;
  // An unreachable controller costs each call ten seconds, so after one such call the rest wait for a later squeue.
  // sbatch's are kept by cluster, since the error may be a limit of one cluster's account or QOS.
  std::map<std::string, std::string> sbatch_errors_;
  std::string scancel_error_;
  std::map<std::string, bool> has_default_cpus_;  // By a cluster's `partition`.

  // What the last squeue said, and what followed from it.
  std::map<std::string, std::vector<JobRow>> queue_;  // By name.
  std::string queue_error_;
  std::vector<SlurmStatus> seen_;
  std::vector<ExecutorStatus> answer_;
  bool is_queue_stale_ = true;  // This executor has changed it since.
  int quiet_polls_ = 0;
  int polls_to_skip_ = 0;
};

}  // namespace meshci::executors
