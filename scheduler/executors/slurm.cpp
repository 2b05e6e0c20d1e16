#include "scheduler/executors/slurm.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/json.h"
#include "common/platform/stop_file.h"
#include "scheduler/executors/batch_job.h"
#include "scheduler/executors/claim.h"
#include "scheduler/executors/slurm_text.h"

namespace meshci::executors {
namespace {

using namespace std::chrono_literals;

constexpr auto kCommandLimit = 60s;
constexpr std::size_t kMostCardBytes = 4096;

std::string own_jobs() { return fmt::format("--user={}", ::getuid()); }

bool is_live(const JobRow& row) {
  return presence_in(row.state) == Presence::pending || presence_in(row.state) == Presence::running;
}

// Of the jobs that bear an attempt's name, the one that speaks for it.
const JobRow* row_of(const Allocation& allocation, const std::optional<Claim>& claim, const std::vector<JobRow>& rows) {
  if (claim) {
    const auto found = std::ranges::find(rows, claim->job_id, &JobRow::id);
    return found == rows.end() ? nullptr : &*found;
  }
  const JobRow* best = nullptr;
  const auto rank = [&](const JobRow& row) { return std::pair(is_live(row), row.id == allocation.slurm_job_id); };
  for (const JobRow& row : rows) {
    const bool was_refused = row.state == "FAILED" && row.nodes.empty() && row.id != allocation.slurm_job_id;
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

// srun need not number nodes in the order of Slurm's list, so each agent's own word goes first.
void read_cards(const Allocation& allocation, ExecutorStatus& sighting) {
  std::vector<std::string> hosts(allocation.nodes);
  std::set<std::string> versions;
  for (int node = 0; node < allocation.nodes; ++node) {
    const auto text = platform::read_range(allocation.dir.card(node), 0, kMostCardBytes);
    if (!text) continue;
    const auto card = decode<NodeCard>(*text);
    hosts[node] = card.host;
    std::erase(sighting.hosts, card.host);
    if (!card.driver_version.empty()) versions.insert(card.driver_version);
  }
  auto listed = sighting.hosts.begin();
  for (std::string& host : hosts) {
    if (host.empty() && listed != sighting.hosts.end()) host = *listed++;
  }
  sighting.hosts = std::ranges::count(hosts, "") == 0 ? hosts : std::vector<std::string>();
  sighting.driver_version = fmt::format("{}", fmt::join(versions, ", "));
}

void add_files(const Allocation& allocation, ExecutorStatus& sighting) {
  read_cards(allocation, sighting);
  const BatchOutput output = read_batch_output(allocation.dir);
  for (int node = 0; node < allocation.nodes; ++node) {
    if (!output.ended_nodes.contains(node)) sighting.live_nodes.push_back(node);
  }
  const bool is_forgotten = sighting.presence == Presence::absent && !output.state.empty();
  if (is_forgotten) sighting.presence = Presence::ended;
  if (is_forgotten || (sighting.state == "FAILED" && output.state == "OUT_OF_MEMORY")) sighting.state = output.state;
}

ExecutorStatus sighting_of(const Allocation& allocation, const std::optional<Claim>& claim, const JobRow* row,
                           ExecutorStatus sighting) {
  if (claim && !claim->job_id) return {.presence = Presence::withdrawn};
  if (row != nullptr) {
    sighting = {
        .presence = presence_in(row->state), .job_id = row->id, .state = row->state, .hosts = expand_hosts(row->nodes)};
    if (sighting.presence == Presence::pending && row->reason != "None") sighting.reason = row->reason;
    sighting.is_hopeless = is_hopeless(sighting.reason, allocation.has_several_partitions);
  }
  if (!claim) return sighting;
  sighting.job_id = claim->job_id;
  sighting.claimed_at = claim->made_at;
  try {
    add_files(allocation, sighting);
  } catch (const EnvironmentError& error) {
    return {.reason = error.what()};  // One attempt's files must not blind the driver to the others.
  }
  return sighting;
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

std::vector<std::string> missing_slurm_commands() {
  const char* const path = std::getenv("PATH");
  std::vector<std::string> missing = {"sbatch", "squeue", "scancel", "srun"};
  std::istringstream folders(path == nullptr ? "/bin:/usr/bin" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::erase_if(
        missing, [&](const std::string& name) { return ::access((platform::Path(folder) / name).c_str(), X_OK) == 0; });
  }
  return missing;
}

Receipt SlurmExecutor::submit(const Allocation& allocation, const Order& order) {
  if (const auto trouble = sbatch_troubles_.find(order.cluster.name); trouble != sbatch_troubles_.end())
    return {.complaint = trouble->second};
  platform::replace_file(allocation.dir.batch_script(), batch_script(allocation, order));
  Receipt receipt = sbatch(allocation, order);
  if (receipt.is_final && !order.avoided_hosts.empty()) {
    // The nodes that fit the job may be fewer than the cluster's. A doubtful host is better than none.
    Order anywhere = order;
    anywhere.avoided_hosts.clear();
    receipt = sbatch(allocation, anywhere);
    receipt.could_not_avoid = receipt.slurm_job_id.has_value();
  }
  return receipt;
}

Receipt SlurmExecutor::sbatch(const Allocation& allocation, const Order& order) {
  const platform::Captured done = run_(sbatch_command(allocation, order), order.variables);
  if (const auto id = parse_job_id(done.output); id && done.ok()) return {.slurm_job_id = id};
  const std::string said = complaint_in(done.errors);
  Receipt receipt{.complaint = said.empty() ? "sbatch gave neither a job id nor a reason" : said,
                  .is_final = done.status && done.status->signal == 0 && !is_passing_complaint(done.errors)};
  if (!receipt.is_final) sbatch_troubles_[order.cluster.name] = receipt.complaint;
  return receipt;
}

std::vector<ExecutorStatus> SlurmExecutor::poll(const std::vector<Allocation>& allocations) {
  // Without --all, a job in a hidden partition would look gone.
  const platform::Captured queue =
      run_({"squeue", "--noheader", "--all", "--states=all", own_jobs(), fmt::format("--Format={}", kQueueFormat)}, {});
  is_away_ = !queue.ok();
  sbatch_troubles_.clear();
  std::map<std::string, std::vector<JobRow>> by_name;
  for (JobRow& row : parse_rows(is_away_ ? "" : queue.output)) by_name[row.name].push_back(std::move(row));
  const ExecutorStatus unlisted = is_away_ ? ExecutorStatus{.reason = "squeue failed: " + complaint_in(queue.errors)}
                                           : ExecutorStatus{.presence = Presence::absent};

  std::vector<ExecutorStatus> sightings;
  std::vector<std::string> scancel = {"scancel"};
  for (const Allocation& allocation : allocations) {
    const std::vector<JobRow>& rows = by_name[batch_job_name(allocation)];
    const auto claim = read_claim(allocation.dir);
    sightings.push_back(sighting_of(allocation, claim, row_of(allocation, claim, rows), unlisted));
    for (const JobRow& row : rows) {
      if (claim && is_live(row) && row.id != claim->job_id) scancel.push_back(std::to_string(row.id));
    }
  }
  if (scancel.size() > 1) run_(scancel, {});
  recall_forgotten(allocations, sightings);
  return sightings;
}

// squeue forgets a job five minutes after its end, by default. Accounting may not, if the cluster keeps any.
void SlurmExecutor::recall_forgotten(const std::vector<Allocation>& allocations,
                                     std::vector<ExecutorStatus>& sightings) {
  std::map<std::pair<std::int64_t, std::string>, ExecutorStatus*> forgotten;
  std::vector<std::int64_t> ids;
  for (std::size_t index = 0; index < allocations.size(); ++index) {
    const auto id = sightings[index].job_id ? sightings[index].job_id : allocations[index].slurm_job_id;
    if (!id || sightings[index].presence != Presence::absent) continue;
    forgotten[{*id, batch_job_name(allocations[index])}] = &sightings[index];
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
  is_away_ = is_away_ || !run_({"scancel", own_jobs(), "--name=" + batch_job_name(allocation)}, {}).ok();
}

bool SlurmExecutor::kill(const Allocation& allocation) {
  try {
    claim_for_driver(allocation.dir);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): where this cannot claim, no batch job can.
  }
  platform::order_stop(allocation.dir, StopReason::peer_failed);  // For a node that Slurm has lost and that lives.
  cancel(allocation);
  return !is_away_;
}

}  // namespace meshci::executors
