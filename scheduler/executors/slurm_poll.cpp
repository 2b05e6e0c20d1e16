// Asks Slurm about the open attempts, as seldom as will do.

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scheduler/executors/batch_job.h"
#include "scheduler/executors/slurm.h"

namespace meshci::executors {
namespace {

// With the default interval, a quiet queue is read every 30 s.
constexpr int kMostPollsSkipped = 14;

// With --no-requeue, a failed Prolog has Slurm cancel the job, and nothing in the job's record tells that from scancel.
bool may_have_failed_to_launch(const SlurmStatus& status) {
  const bool has_failed_unannounced = status.state == "FAILED" && status.state_in_output.empty();
  return (status.state == "CANCELLED" || has_failed_unannounced) && !status.hosts_without_agents.empty();
}

// The hosts that may have ended the job, and that Slurm will then have taken out of service.
std::vector<std::string> suspect_hosts(const SlurmStatus& status) {
  if (may_have_failed_to_launch(status)) return status.hosts_without_agents;
  // The job's output has named it, and Slurm may have a better reason.
  if (!status.faulty_hosts.empty()) return {status.faulty_hosts.front().host};
  const bool has_lost_a_node = status.state == "NODE_FAIL" || status.state == "BOOT_FAIL";
  return has_lost_a_node ? status.hosts : std::vector<std::string>();
}

void add_record(const JobRow& record, SlurmStatus& status) {
  if (status.presence == Presence::absent) {
    status.presence = Presence::ended;
    status.state = record.state;
    if (!status.claimed_at) status.hosts = status.hosts_without_agents = expand_hosts(record.nodes);
  }
  // A failed PrologSlurmctld drains no node, and comes before the batch script.
  if (may_have_failed_to_launch(status) && !status.claimed_at && record.was_cancelled_by_root && ::getuid() != 0)
    status.state = kLaunchFailed;
}

}  // namespace

std::vector<ExecutorStatus> SlurmExecutor::poll(const std::vector<Allocation>& allocations) {
  const bool is_due = polls_to_skip_ == 0;
  // A job that starts or ends shows in its files, which cost the controller nothing.
  if (!is_due && !is_queue_stale_ && std::ranges::none_of(allocations, &Allocation::is_in_doubt) &&
      look_at(allocations) == seen_) {
    --polls_to_skip_;
    ++quiet_polls_;
    return answer_;
  }
  // The files are read after the queue, so a job that has ended has written them.
  read_queue();
  std::vector<SlurmStatus> statuses = look_at(allocations);
  const std::vector<SlurmStatus> earlier = std::exchange(seen_, statuses);
  quiet_polls_ = statuses == earlier ? quiet_polls_ + 1 : 0;
  polls_to_skip_ = std::min(quiet_polls_ / 2, kMostPollsSkipped);
  if (is_due || quiet_polls_ == 0) sbatch_errors_.clear();

  cancel_duplicates(statuses);
  ask_accounting(allocations, statuses);
  ask_about_nodes(allocations, statuses);
  for (SlurmStatus& status : statuses) {
    // slurmd cancels the job a moment before it has its node drained, so only the next look is believed.
    const auto is_the_same = [&](const SlurmStatus& one) {
      return one.name == status.name && one.state == status.state;
    };
    if (status.state == "CANCELLED" && may_have_failed_to_launch(status) && queue_.contains(status.name) &&
        std::ranges::none_of(earlier, is_the_same)) {
      status.presence = Presence::ending;
      is_queue_stale_ = true;
    }
    status.end_reason = ending_in(status.state).reason;
  }
  answer_.assign(statuses.begin(), statuses.end());
  return answer_;
}

void SlurmExecutor::read_queue() {
  // Without --all, a job in a hidden partition would look gone.
  const platform::Captured listed =
      run_({"squeue", "--noheader", "--all", "--states=all", own_jobs(), fmt::format("--Format={}", kQueueFormat)}, {});
  queue_error_ = listed.ok() ? "" : "squeue failed: " + complaint_in(listed.errors);
  scancel_error_.clear();
  is_queue_stale_ = false;
  queue_.clear();
  for (JobRow& row : parse_rows(listed.ok() ? listed.output : "")) queue_[row.name].push_back(std::move(row));
  // A service runs for weeks, and a site can change its defaults between two nights.
  if (queue_.empty()) has_default_cpus_.clear();
}

std::vector<SlurmStatus> SlurmExecutor::look_at(const std::vector<Allocation>& allocations) const {
  const std::vector<JobRow> none;
  std::vector<SlurmStatus> statuses;
  statuses.reserve(allocations.size());
  for (const Allocation& allocation : allocations) {
    const auto rows = queue_.find(batch_job_name(allocation));
    statuses.push_back(read_status(allocation, rows == queue_.end() ? none : rows->second, queue_error_));
  }
  return statuses;
}

void SlurmExecutor::cancel_duplicates(std::vector<SlurmStatus>& statuses) {
  std::vector<std::string> ids;
  for (const SlurmStatus& status : statuses) {
    for (const std::int64_t id : status.duplicates) ids.push_back(std::to_string(id));
  }
  scancel(ids);
  for (SlurmStatus& status : statuses) {
    if (status.presence == Presence::withdrawn && !status.duplicates.empty()) status.reason = scancel_error_;
  }
}

void SlurmExecutor::cancel_leftovers(const std::function<bool(const std::string&)>& has_ended) {
  std::set<std::string_view> open;
  for (const SlurmStatus& status : seen_) open.insert(status.name);
  std::vector<std::string> ids;
  for (const auto& [name, rows] : queue_) {
    const auto key = open.contains(name) ? std::nullopt : key_in(name);
    for (const JobRow& row : rows) {
      if (key && is_live(row) && has_ended(*key)) ids.push_back(std::to_string(row.id));
    }
  }
  scancel(ids);
}

// squeue forgets a job five minutes after its end, by default. Accounting may not, if the cluster keeps any, and it
// knows who cancelled a job.
void SlurmExecutor::ask_accounting(const std::vector<Allocation>& allocations,
                                   std::vector<SlurmStatus>& statuses) const {
  std::map<std::pair<std::int64_t, std::string>, SlurmStatus*> wanted;
  std::vector<std::int64_t> ids;
  for (std::size_t index = 0; index < allocations.size(); ++index) {
    SlurmStatus& status = statuses[index];
    const auto id = status.job_id ? status.job_id : allocations[index].job_id;
    const bool needs_canceller = status.state == "CANCELLED" && may_have_failed_to_launch(status) && !status.claimed_at;
    if (!id || (status.presence != Presence::absent && !needs_canceller)) continue;
    wanted[{*id, status.name}] = &status;
    ids.push_back(*id);
  }
  if (ids.empty()) return;
  std::vector<std::string> sacct = {"sacct",
                                    "--noheader",
                                    "--parsable2",
                                    "--allocations",
                                    "--duplicates",
                                    fmt::format("--jobs={}", fmt::join(ids, ",")),
                                    fmt::format("--format={}", kAccountingFormat)};
  platform::Captured records = run_(sacct, {});
  if (records.status && !records.ok()) {
    sacct.emplace_back("--completion");  // The file that a cluster with no database can keep.
    records = run_(sacct, {});
  }
  std::map<SlurmStatus*, JobRow> last_records;  // A job that was requeued has several.
  for (JobRow& row : parse_rows(records.output)) {
    const auto found = wanted.find({row.id, row.name});
    if (found != wanted.end() && presence_in(row.state) == Presence::ended)
      last_records[found->second] = std::move(row);
  }
  for (const auto& [status, record] : last_records) add_record(record, *status);
}

void SlurmExecutor::ask_about_nodes(const std::vector<Allocation>& allocations,
                                    std::vector<SlurmStatus>& statuses) const {
  std::optional<std::vector<NodeGroup>> asked;
  const auto groups = [&]() -> const std::vector<NodeGroup>& {
    if (!asked) {
      asked =
          parse_node_groups(run_({"sinfo", "--noheader", "--all", fmt::format("--format={}", kNodeFormat)}, {}).output);
    }
    return *asked;
  };
  for (std::size_t index = 0; index < allocations.size(); ++index) {
    SlurmStatus& status = statuses[index];
    if (const std::vector<std::string> suspects = suspect_hosts(status); !suspects.empty()) {
      if (auto faulty = out_of_service(suspects, groups()); !faulty.empty()) status.faulty_hosts = std::move(faulty);
      if (!status.faulty_hosts.empty() && may_have_failed_to_launch(status)) status.state = kLaunchFailed;
    }
    // On a busy cluster, Slurm says only Priority or Resources of a job that is short of a drained node.
    if (status.presence == Presence::pending && allocations[index].avoids_hosts && !status.lacks_nodes) {
      const JobRow& row = *std::ranges::find(queue_.at(status.name), status.job_id, &JobRow::id);
      status.lacks_nodes = nodes_open_to(row, groups()) < allocations[index].nodes;
    }
  }
}

}  // namespace meshci::executors
