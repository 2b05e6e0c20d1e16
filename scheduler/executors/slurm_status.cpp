#include "scheduler/executors/slurm_status.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/json.h"
#include "common/core/text.h"
#include "common/platform/files.h"
#include "scheduler/executors/batch_job.h"

namespace meshci::executors {
namespace {

constexpr std::size_t kMostCardBytes = 4096;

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

void add_row(const JobRow& row, bool is_claimed, SlurmStatus& status) {
  // Another cluster of a federation has such a job. If that one sees the attempt's folder, the files tell the rest.
  status.state = row.state == "REVOKED" && is_claimed ? "RUNNING" : row.state;
  status.presence = presence_in(status.state);
  status.job_id = row.id;
  status.hosts = status.hosts_without_agents = expand_hosts(row.nodes);
  if (status.presence == Presence::pending && row.reason != "None") status.reason = row.reason;
  status.is_hopeless = is_hopeless(status.reason, has(row.partitions, ","));
  status.lacks_nodes = lacks_nodes(status.reason);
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
void read_cards(const Allocation& allocation, SlurmStatus& status) {
  std::vector<std::string> hosts(allocation.nodes);
  std::set<std::string> versions;
  for (int node = 0; node < allocation.nodes; ++node) {
    const auto text = platform::read_range(allocation.dir.card(node), 0, kMostCardBytes);
    if (!text) continue;
    const auto card = decode<NodeCard>(*text);
    hosts[node] = card.host;
    std::erase(status.hosts_without_agents, card.host);
    if (!card.driver_version.empty()) versions.insert(card.driver_version);
  }
  auto listed = status.hosts_without_agents.begin();
  for (std::string& host : hosts) {
    if (host.empty() && listed != status.hosts_without_agents.end()) host = *listed++;
  }
  status.hosts = std::ranges::count(hosts, "") == 0 ? hosts : std::vector<std::string>();
  if (status.presence == Presence::running && std::ssize(status.hosts_without_agents) < allocation.nodes &&
      !status.hosts_without_agents.empty())
    status.reason = "no agent has started on " + some_hosts(status.hosts_without_agents);
  status.driver_version = fmt::format("{}", fmt::join(versions, ", "));
}

// A file system that caches may show a job's last lines only after Slurm has told of its end. The batch script
// prints how it ends, and an agent that began and exits with 1 has finished its spool.
bool may_have_late_files(const SlurmStatus& status, const BatchOutput& output) {
  if (status.state != "FAILED") return false;
  return output.state.empty() || (output.srun_status == 1 && status.hosts_without_agents.empty());
}

void add_files(const Allocation& allocation, SlurmStatus& status) {
  read_cards(allocation, status);
  const BatchOutput output = read_batch_output(allocation.dir);
  for (int node = 0; node < allocation.nodes; ++node) {
    if (!output.ended_nodes.contains(node)) status.live_nodes.push_back(node);
  }
  status.state_in_output = output.state;
  const bool is_forgotten = status.presence == Presence::absent && !output.state.empty();
  if (is_forgotten) status.presence = Presence::ended;
  if (is_forgotten || (status.state == "FAILED" && output.state == "OUT_OF_MEMORY")) status.state = output.state;
  if (status.state == "CANCELLED" && !output.failed_prolog.empty()) {
    status.state = kLaunchFailed;
    status.faulty_hosts = {{output.failed_prolog, "Prolog error"}};
  }
  if (may_have_late_files(status, output)) status.presence = Presence::ending;
}

}  // namespace

bool is_live(const JobRow& row) {
  // A row from the queue has that last state only while it is held.
  return presence_in(row.state) == Presence::pending || presence_in(row.state) == Presence::running ||
         row.state == kLaunchFailed;
}

SlurmStatus read_status(const Allocation& allocation, const std::vector<JobRow>& rows, const std::string& queue_error) {
  SlurmStatus status{{.presence = queue_error.empty() ? Presence::absent : Presence::unknown, .reason = queue_error},
                     batch_job_name(allocation)};
  const auto claim = read_claim(allocation.dir);
  for (const JobRow& row : rows) {
    if (claim && is_live(row) && row.id != claim->job_id) status.duplicates.push_back(row.id);
  }
  if (claim && !claim->job_id) {
    status.presence = Presence::withdrawn;
    return status;
  }
  if (const JobRow* row = row_of(allocation, claim, rows)) add_row(*row, claim.has_value(), status);
  if (!claim) return status;
  status.job_id = claim->job_id;
  status.claimed_at = claim->made_at;
  try {
    add_files(allocation, status);
  } catch (const EnvironmentError& error) {
    return {{.reason = error.what()}, status.name};  // One attempt's files must not blind the driver to the others.
  }
  return status;
}

}  // namespace meshci::executors
