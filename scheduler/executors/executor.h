#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "common/core/cluster.h"
#include "common/core/executor_status.h"
#include "common/core/launch.h"

namespace meshci::executors {

// One attempt, as an executor sees it.
struct Allocation {
  std::string key;
  AttemptDir dir;
  int nodes = 1;
  std::string job;
  std::optional<std::int64_t> slurm_job_id;  // As last stored.
  bool has_several_partitions = false;
};

// What a cluster is asked for.
struct Order {
  Cluster cluster;
  int gpus_per_node = 1;
  std::chrono::seconds time_limit{0};
  std::vector<std::string> avoided_hosts;
  std::filesystem::path workspace;     // Holds the attempt directory, and the next four.
  std::filesystem::path snapshot;      // No job runs in it.
  std::filesystem::path checkout;      // The attempt's own copy of that.
  std::filesystem::path outputs;       // Holds the attempt's output folder.
  std::filesystem::path base_outputs;  // The same of the job that it needs, or empty.
  std::filesystem::path programs;
  Variables variables;  // What the job inherits.
};

// What became of a submission. Without an id it may still have got through, and only a poll can tell.
struct Receipt {
  std::optional<std::int64_t> slurm_job_id;
  std::string complaint;
  bool is_final = false;         // Asking again would get the same complaint.
  bool could_not_avoid = false;  // It was taken only with the avoided hosts allowed.
};

// Starts one agent on each node of an attempt. It keeps nothing that a restarted driver would need. Calls may be slow,
// and are made one at a time.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  // May be called again for the same attempt: what it starts first makes a claim, so no command starts twice.
  virtual Receipt submit(const Allocation& allocation, const Order& order) = 0;

  // One sighting for each, from one query.
  virtual std::vector<ExecutorStatus> poll(const std::vector<Allocation>& allocations) = 0;

  // Keeps an attempt that is waiting for nodes from ever starting. The next poll shows whether that came in time.
  virtual void withdraw(const Allocation& allocation) = 0;

  // Ends every process of the attempt, with no help from its agents. Returns false if the order did not get through.
  virtual bool kill(const Allocation& allocation) = 0;
};

}  // namespace meshci::executors
