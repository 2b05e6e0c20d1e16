#include "scheduler/executors/slurm.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/json.h"
#include "common/platform/stop_file.h"
#include "scheduler/executors/batch_job.h"

namespace meshci::executors {
namespace {

using namespace std::chrono_literals;

constexpr auto kCommandLimit = 60s;
constexpr std::size_t kMostCardBytes = 4096;

std::string own_jobs() { return fmt::format("--user={}", ::getuid()); }

bool is_live(const JobRow& row) {
  return presence_in(row.state) == Presence::pending || presence_in(row.state) == Presence::running;
}

// Of the jobs that bear an attempt's name, the one that runs it or is likeliest to.
const JobRow* row_of(const Allocation& allocation, const std::optional<Claim>& claim, const std::vector<JobRow>& rows) {
  if (claim) {
    const auto found = std::ranges::find(rows, claim->job_id, &JobRow::id);
    return found == rows.end() ? nullptr : &*found;
  }
  const JobRow* best = nullptr;
  const auto rank = [&](const JobRow& row) { return std::pair(is_live(row), row.id == allocation.job_id); };
  for (const JobRow& row : rows) {
    const bool was_refused = row.state == "FAILED" && row.nodes.empty() && row.id != allocation.job_id;
    if (!was_refused && (best == nullptr || rank(row) > rank(*best))) best = &row;
  }
  return best;
}

BatchOutput read_batch_output(const AttemptDir& dir) {
  constexpr std::uintmax_t kTail = 256 * 1024;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(dir.batch_output(), error);
  if (error) return {};
  const auto from = static_cast<std::int64_t>(size - std::min(size, kTail));
  return parse_batch_output(platform::read_range(dir.batch_output(), from, kTail).value_or(""));
}

// srun need not number nodes in the order of Slurm's list, so the host that an agent reports comes first.
void read_cards(const Allocation& allocation, ExecutorStatus& status) {
  std::vector<std::string> hosts(allocation.nodes);
  std::set<std::string> versions;
  for (int node = 0; node < allocation.nodes; ++node) {
    const auto text = platform::read_range(allocation.dir.card(node), 0, kMostCardBytes);
    if (!text) continue;
    const auto card = decode<NodeCard>(*text);
    hosts[node] = card.host;
    std::erase(status.hosts, card.host);
    if (!card.driver_version.empty()) versions.insert(card.driver_version);
  }
  auto listed = status.hosts.begin();
  for (std::string& host : hosts) {
    if (host.empty() && listed != status.hosts.end()) host = *listed++;
  }
  status.hosts = std::ranges::count(hosts, "") == 0 ? hosts : std::vector<std::string>();
  status.driver_version = fmt::format("{}", fmt::join(versions, ", "));
}

void add_files(const Allocation& allocation, ExecutorStatus& status) {
  read_cards(allocation, status);
  const BatchOutput output = read_batch_output(allocation.dir);
  for (int node = 0; node < allocation.nodes; ++node) {
    if (!output.ended_nodes.contains(node)) status.live_nodes.push_back(node);
  }
  const bool is_forgotten = status.presence == Presence::absent && !output.state.empty();
  if (is_forgotten) status.presence = Presence::ended;
  if (is_forgotten || (status.state == "FAILED" && output.state == "OUT_OF_MEMORY")) status.state = output.state;
}

ExecutorStatus status_of(const Allocation& allocation, const std::optional<Claim>& claim, const JobRow* row,
                         ExecutorStatus status) {
  if (claim && !claim->job_id) return {.presence = Presence::withdrawn};
  if (row != nullptr) {
    status = {
        .presence = presence_in(row->state), .job_id = row->id, .state = row->state, .hosts = expand_hosts(row->nodes)};
    if (status.presence == Presence::pending && row->reason != "None") status.reason = row->reason;
    status.is_hopeless = is_hopeless(status.reason, allocation.partition.find(',') != std::string::npos);
    status.lacks_nodes = lacks_nodes(status.reason);
  }
  if (!claim) return status;
  status.job_id = claim->job_id;
  status.claimed_at = claim->made_at;
  try {
    add_files(allocation, status);
  } catch (const EnvironmentError& error) {
    return {.reason = error.what()};  // One attempt's files must not blind the driver to the others.
  }
  return status;
}

}  // namespace

platform::Captured run_slurm(const std::vector<std::string>& argv, const Variables& variables) {
  platform::Command command{.argv = argv, .variables = variables};
  for (const char* name : {"PATH", "HOME", "SLURM_CONF", "SLURM_CONF_SERVER", "KRB5CCNAME"}) {
    if (const char* value = std::getenv(name)) command.variables->try_emplace(name, value);
  }
  if (const char* libraries = std::getenv("LD_LIBRARY_PATH"); libraries != nullptr && variables.empty()) {
    command.variables->emplace("LD_LIBRARY_PATH", libraries);
  }
  return platform::capture(std::move(command), kCommandLimit);
}

Receipt SlurmExecutor::submit(const Allocation& allocation, const Order& order) {
  if (const auto error = sbatch_errors_.find(order.cluster.name); error != sbatch_errors_.end())
    return {.complaint = error->second};
  platform::replace_file(allocation.dir.batch_script(), batch_script(allocation, order));
  Receipt receipt = sbatch(allocation, order);
  if (!receipt.refusal.empty() && !order.avoided_hosts.empty()) {
    // The nodes that fit the job may be fewer than the cluster's. A doubtful host is better than none.
    Order anywhere = order;
    anywhere.avoided_hosts.clear();
    receipt = sbatch(allocation, anywhere);
    receipt.could_not_avoid = receipt.job_id.has_value();
  }
  return receipt;
}

Receipt SlurmExecutor::sbatch(const Allocation& allocation, const Order& order) {
  const platform::Captured done = run_(sbatch_command(allocation, order), order.variables);
  if (const auto id = parse_job_id(done.output); id && done.ok()) return {.job_id = id};
  const std::string said = complaint_in(done.errors);
  Receipt receipt{.complaint = said.empty() ? "sbatch gave neither a job id nor a reason" : said};
  if (done.status && done.status->signal == 0 && !is_temporary_error(done.errors)) {
    receipt.refusal = "sbatch refused it: " + receipt.complaint;
  } else {
    sbatch_errors_[order.cluster.name] = receipt.complaint;
  }
  return receipt;
}

std::vector<ExecutorStatus> SlurmExecutor::poll(const std::vector<Allocation>& allocations) {
  // Without --all, a job in a hidden partition would look gone.
  const platform::Captured queue =
      run_({"squeue", "--noheader", "--all", "--states=all", own_jobs(), fmt::format("--Format={}", kQueueFormat)}, {});
  is_unreachable_ = !queue.ok();
  sbatch_errors_.clear();
  std::map<std::string, std::vector<JobRow>> by_name;
  for (JobRow& row : parse_rows(is_unreachable_ ? "" : queue.output)) by_name[row.name].push_back(std::move(row));
  const ExecutorStatus unlisted = is_unreachable_
                                      ? ExecutorStatus{.reason = "squeue failed: " + complaint_in(queue.errors)}
                                      : ExecutorStatus{.presence = Presence::absent};

  std::vector<ExecutorStatus> statuses;
  std::vector<std::string> scancel = {"scancel"};
  for (const Allocation& allocation : allocations) {
    const std::vector<JobRow>& rows = by_name[batch_job_name(allocation)];
    const auto claim = read_claim(allocation.dir);
    statuses.push_back(status_of(allocation, claim, row_of(allocation, claim, rows), unlisted));
    for (const JobRow& row : rows) {
      if (claim && is_live(row) && row.id != claim->job_id) scancel.push_back(std::to_string(row.id));
    }
  }
  if (scancel.size() > 1) run_(scancel, {});
  ask_accounting(allocations, statuses);
  for (ExecutorStatus& status : statuses) status.end_reason = ending_in(status.state).reason;
  return statuses;
}

// squeue forgets a job five minutes after its end, by default. Accounting may not, if the cluster keeps any.
void SlurmExecutor::ask_accounting(const std::vector<Allocation>& allocations, std::vector<ExecutorStatus>& statuses) {
  std::map<std::pair<std::int64_t, std::string>, ExecutorStatus*> forgotten;
  std::vector<std::int64_t> ids;
  for (std::size_t index = 0; index < allocations.size(); ++index) {
    const auto id = statuses[index].job_id ? statuses[index].job_id : allocations[index].job_id;
    if (!id || statuses[index].presence != Presence::absent) continue;
    forgotten[{*id, batch_job_name(allocations[index])}] = &statuses[index];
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
  for (const JobRow& row : parse_rows(records.output)) {
    const auto found = forgotten.find({row.id, row.name});
    if (found == forgotten.end() || presence_in(row.state) != Presence::ended) continue;
    found->second->presence = Presence::ended;
    found->second->state = row.state;
  }
}

void SlurmExecutor::withdraw(const Allocation& allocation) {
  claim_for_driver(allocation.dir);
  // The next poll would cancel its job too, but only if squeue answers, and there is no poll after that one.
  if (const auto claim = read_claim(allocation.dir); claim && !claim->job_id) cancel(allocation);
}

void SlurmExecutor::cancel(const Allocation& allocation) {
  is_unreachable_ = is_unreachable_ || !run_({"scancel", own_jobs(), "--name=" + batch_job_name(allocation)}, {}).ok();
}

bool SlurmExecutor::kill(const Allocation& allocation) {
  try {
    claim_for_driver(allocation.dir);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): where this cannot claim, no batch job can.
  }
  platform::order_stop(allocation.dir, StopReason::peer_failed);  // For a node that Slurm has lost and that lives.
  cancel(allocation);
  return !is_unreachable_;
}

}  // namespace meshci::executors
