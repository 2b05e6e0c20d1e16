#pragma once

// Reads what Slurm's commands print, in forms that hold from 22.05 on. Pure. --json is not one: it needs a plugin,
// changes with each release, and in 22.05 ignores filters.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/cluster.h"
#include "scheduler/executors/executor.h"

namespace meshci::executors {

// squeue's --Format, and sacct's --format.
constexpr const char* kQueueFormat =
    "JobID:|,State:|,Name:|,DerivedEC:|,NodeList:|,Reason:|,PreemptTime:|,Partition:|,ExcNodes:|,Feature:";
constexpr const char* kAccountingFormat = "JobID,State,JobName,ExitCode,NodeList";

// The state of a job that Slurm could not start on its nodes. Slurm has the word, but shows such a job as cancelled.
constexpr const char* kLaunchFailed = "LAUNCH_FAILED";

struct JobRow {
  std::int64_t id = 0;
  std::string state;
  std::string name;
  std::string nodes;
  std::string reason;
  std::string partitions;
  std::string excluded_nodes;
  std::string constraint;
  bool was_cancelled_by_root = false;  // Only accounting knows.
};

// Reads either format. A job that failed because a step ran out of memory is given the state OUT_OF_MEMORY,
// one that ended within the GraceTime of a preemption the state PREEMPTED, and one that is held after a failed Prolog
// the state LAUNCH_FAILED.
std::vector<JobRow> parse_rows(std::string_view text);

// A state that is not known here counts as running, so that a newer Slurm never makes a job look gone.
Presence presence_in(std::string_view state);

// The reason is unknown for a state in which a job has not ended for good.
JobEnding ending_in(std::string_view state);

// Whether a job that is pending for this reason will be so until someone changes it or a limit.
bool is_hopeless(std::string_view reason, bool has_several_partitions);

// Whether a job that is pending for this reason waits for nodes that are out of service.
bool lacks_nodes(std::string_view reason);

// "a[01-02,7],b" gives a01, a02, a7 and b.
std::vector<std::string> expand_hosts(std::string_view list);

// From `sbatch --parsable`, among whatever a site's wrapper prints.
std::optional<std::int64_t> parse_job_id(std::string_view output);

// Whether a failed sbatch could work later: the controller was out of reach, or the queue is full.
bool is_temporary_error(std::string_view errors);

// A command's standard error as one line, less its name.
std::string complaint_in(std::string_view errors);

// What a batch job's own output tells.
struct BatchOutput {
  std::set<int> ended_nodes;  // Those whose agents srun has seen fail.
  std::string state;          // How the job ended, if that shows.
  std::string failed_prolog;  // The host.
  int srun_status = 0;        // The highest of the agents'.
};
BatchOutput parse_batch_output(std::string_view text);

// For one line of that output.
LineMeaning meaning_in(std::string_view line);

// From a line such as "srun: error: node[01-02]: tasks 0-1: Killed".
std::set<int> tasks_ended_by(std::string_view line);

// partitions.cpp
// For sinfo's --format.
constexpr const char* kPartitionFormat = "%P|%a|%D|%G";

// A cluster for each partition that is up and has GPUs, or for each that is up if none has. Of a partition with several
// kinds of node, it takes the kind with the most GPUs in all.
std::vector<Cluster> parse_partitions(std::string_view text);

// Whether the site sets DefCpuPerGPU for each of the named partitions, or for the default one if none is named.
// `config` and `listing` are from `scontrol show config` and `scontrol --oneliner show partition`.
bool has_default_cpus(std::string_view partitions, std::string_view config, std::string_view listing);

// slurm_nodes.cpp
// For sinfo's --format.
constexpr const char* kNodeFormat = "%N|%P|%T|%f|%E";

// Nodes that are alike in all that follows.
struct NodeGroup {
  std::vector<std::string> hosts;
  std::string partition;
  bool is_in_service = true;
  std::vector<std::string> features;
  std::string reason;
};
std::vector<NodeGroup> parse_node_groups(std::string_view text);

std::vector<FaultyHost> out_of_service(const std::vector<std::string>& hosts, const std::vector<NodeGroup>& groups);

// The most nodes that a pending job could have at once, were they all idle. It errs on the high side.
int nodes_open_to(const JobRow& job, const std::vector<NodeGroup>& groups);

}  // namespace meshci::executors
