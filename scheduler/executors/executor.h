#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/checkup.h"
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
  std::optional<std::int64_t> job_id;  // The engine's, as last stored.
  bool avoids_hosts = false;
  bool is_in_doubt = false;  // The driver will soon act on what it sees of it, so an old answer will not do.
};

// What a cluster is asked for.
struct Order {
  Cluster cluster;
  int gpus_per_node = 1;
  std::chrono::seconds time_limit{0};
  std::vector<std::string> avoided_hosts;
  std::optional<int> segment;
  std::filesystem::path workspace;     // Holds the attempt directory, and the next four.
  std::filesystem::path snapshot;      // No job runs in it.
  std::filesystem::path checkout;      // The attempt's own copy of the snapshot.
  std::filesystem::path outputs;       // Holds the attempt's output folder.
  std::filesystem::path base_outputs;  // Holds that of the job which it needs, or is empty.
  std::filesystem::path programs;
  Variables variables;  // What the job inherits.
};

// What became of a submission to a queue. Without an id it may still have got through, and only a poll can tell.
struct Receipt {
  std::optional<std::int64_t> job_id;
  std::string complaint;
  std::string refusal;           // Set if asking again would get the same complaint.
  bool could_not_avoid = false;  // It was accepted only with the avoided hosts allowed.
};

// What a line that the engine put into an attempt's log means.
enum class LineMeaning {
  other,
  routine,         // It does not help to explain a failure.
  outage,          // The engine could not be reached.
  missing_folder,  // A node does not see the attempt's folder.
  image_failure,   // A node could not import the container's image.
  wrong_image,     // The reason is its name or the credentials, so it would fail again.
  termination,     // The job is being ended from outside.
};

// Starts one agent on each node of an attempt. It keeps nothing that a restarted driver would need. The calls that are
// not const may be slow, and are made one at a time. The const ones are made from any thread.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  // May be called again for the same attempt: what it starts first makes a claim, so no command starts twice.
  virtual Receipt submit(const Allocation& allocation, const Order& order) = 0;

  // One status for each allocation, from one query. While nothing changes, it may repeat the engine's last answer.
  virtual std::vector<ExecutorStatus> poll(const std::vector<Allocation>& allocations) = 0;

  // Cancels the jobs that the last poll found of attempts which have ended, as they can while the engine is away.
  // `has_ended` takes a key, and is false for the attempts of another state directory.
  virtual void cancel_leftovers(const std::function<bool(const std::string&)>& /*has_ended*/) {}

  // Keeps an attempt that is waiting for nodes from ever starting. The next poll shows whether that came in time.
  virtual void withdraw(const Allocation& allocation) = 0;

  // Ends every process of the attempt, with no help from its agents. Returns false if the order did not get through.
  virtual bool kill(const Allocation& allocation) = 0;

  // The same, for when the attempt's folder hangs. Override it if `kill` touches that.
  virtual bool kill_without_files(const Allocation& allocation) { return kill(allocation); }

  // Interprets a state that `poll` gave, in this release or an earlier one.
  virtual JobEnding ending_of(std::string_view /*state*/) const { return {}; }
  virtual LineMeaning meaning_of(std::string_view /*line*/) const { return LineMeaning::other; }
  // The nodes whose agents, or what was to start them, have failed according to such a line.
  virtual std::set<int> nodes_ended_by(std::string_view /*line*/) const { return {}; }

  // The engine's commands that are not on PATH.
  virtual std::vector<std::string> missing_commands() const { return {}; }
  // For `meshci doctor`: whether the engine would accept this order. It starts nothing.
  virtual Checkup check(const Order& /*order*/, int /*nodes*/) const { return {}; }
  // For `meshci init`: the clusters that the engine offers to this machine.
  virtual std::vector<Cluster> find_clusters() const { return {}; }
};

// One executor for each engine.
using Executors = std::map<ExecutorKind, std::shared_ptr<Executor>>;
Executors make_executors();

// For the calls that change nothing.
const Executor& executor_for(const Cluster& cluster);

// The clusters of the first engine that offers any.
std::vector<Cluster> find_clusters();

// For a message: "node01, node02, node03, node04 and 12 more".
std::string some_hosts(const std::vector<std::string>& hosts);

}  // namespace meshci::executors
