#include "scheduler/executors/slurm.h"

#include <cstdlib>

#include <fmt/format.h>

#include "common/platform/stop_file.h"
#include "scheduler/executors/batch_job.h"

namespace meshci::executors {
namespace {

using namespace std::chrono_literals;

constexpr auto kCommandLimit = 60s;

}  // namespace

platform::Captured run_slurm(const std::vector<std::string>& argv, const Variables& variables) {
  platform::Command command{.argv = argv, .variables = variables};
  for (const char* name :
       {"PATH", "HOME", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_SACK_SOCKET", "KRB5CCNAME"}) {
    if (const char* value = std::getenv(name)) command.variables->try_emplace(name, value);
  }
  if (const char* libraries = std::getenv("LD_LIBRARY_PATH"); libraries != nullptr && variables.empty()) {
    command.variables->emplace("LD_LIBRARY_PATH", libraries);
  }
  return platform::capture(std::move(command), kCommandLimit);
}

std::string own_jobs() { return fmt::format("--user={}", ::getuid()); }

// --cpus-per-task would override the site's DefCpuPerGPU. Without either, all of a node's ranks would share one CPU.
Order SlurmExecutor::with_cpus(Order order, std::map<std::string, bool>& has_default) const {
  RemoteSettings& slurm = order.cluster.remote;
  if (is_exclusive(order) || slurm.cpus_per_gpu) return order;
  const bool counts_gpus = slurm.gpu_request != GpuRequest::none;
  if (counts_gpus && !has_default.contains(slurm.partition)) {
    const platform::Captured config = run_({"scontrol", "show", "config"}, {});
    const platform::Captured listing =
        config.ok() ? run_({"scontrol", "--all", "--oneliner", "show", "partition"}, {}) : config;
    if (listing.ok()) has_default[slurm.partition] = has_default_cpus(slurm.partition, config.output, listing.output);
  }
  const auto known = has_default.find(slurm.partition);
  if (!counts_gpus || known == has_default.end() || !known->second) slurm.cpus_per_gpu = 1;
  return order;
}

Receipt SlurmExecutor::submit(const Allocation& allocation, const Order& order) {
  if (const auto error = sbatch_errors_.find(order.cluster.name); error != sbatch_errors_.end())
    return {.complaint = error->second};
  platform::replace_file(allocation.dir.batch_script(), batch_script(allocation, order));
  Order sized = with_cpus(order, has_default_cpus_);
  Receipt receipt = sbatch(allocation, sized);
  if (!receipt.refusal.empty() && !order.avoided_hosts.empty()) {
    // The nodes that fit the job may be fewer than the cluster's. A doubtful host is better than none.
    sized.avoided_hosts.clear();
    receipt = sbatch(allocation, sized);
    receipt.could_not_avoid = receipt.job_id.has_value();
  }
  return receipt;
}

Receipt SlurmExecutor::sbatch(const Allocation& allocation, const Order& order) {
  is_queue_stale_ = true;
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

void SlurmExecutor::withdraw(const Allocation& allocation) {
  claim_for_driver(allocation.dir);
  // The next poll would cancel its job too, but only if squeue answers.
  if (const auto claim = read_claim(allocation.dir); claim && !claim->job_id) cancel(allocation);
}

void SlurmExecutor::cancel(const Allocation& allocation) {
  scancel({own_jobs(), "--name=" + batch_job_name(allocation)});
}

void SlurmExecutor::scancel(std::vector<std::string> arguments) {
  if (arguments.empty() || !scancel_error_.empty()) return;
  arguments.insert(arguments.begin(), "scancel");
  const platform::Captured done = run_(arguments, {});
  is_queue_stale_ = true;
  if (!done.ok()) scancel_error_ = "scancel failed: " + complaint_in(done.errors);
}

bool SlurmExecutor::kill_without_files(const Allocation& allocation) {
  scancel_error_.clear();  // No poll comes between two of these.
  cancel(allocation);
  return scancel_error_.empty();
}

bool SlurmExecutor::kill(const Allocation& allocation) {
  const bool seemed_unclaimed = !read_claim(allocation.dir);
  try {
    claim_for_driver(allocation.dir);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): where this cannot claim, no batch job can.
  }
  platform::order_stop(allocation.dir, StopReason::peer_failed);  // For a node that Slurm has lost and that lives.
  cancel(allocation);
  // A cache can hide a job's claim until a link of that name is tried. The job did begin, which a poll must first tell.
  if (seemed_unclaimed && read_claim(allocation.dir).value_or(Claim()).job_id) return false;
  return scancel_error_.empty();
}

}  // namespace meshci::executors
