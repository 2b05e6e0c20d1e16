#include "server/operations/node_checks.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "common/core/text.h"

namespace meshci::operations {
namespace {

constexpr auto kUnlimited = std::numeric_limits<std::int64_t>::max();

}  // namespace

// nvidia-smi lists every GPU that the job may open, and CUDA uses only those in CUDA_VISIBLE_DEVICES. nproc would print
// OpenMP's variables if they were set.
const char* const kDescribeNode = R"sh(listed=$(nvidia-smi -L | grep -c '^GPU ')
named=$(echo "${CUDA_VISIBLE_DEVICES-all}" | tr , '\n' | grep -c .)
[ -z "${CUDA_VISIBLE_DEVICES+set}" ] || [ "$listed" -le "$named" ] || listed=$named
echo "usable GPUs: $listed"
echo "usable CPUs: $(unset OMP_NUM_THREADS OMP_THREAD_LIMIT; nproc)"
echo "all CPUs: $(grep -c ^processor /proc/cpuinfo)"
echo "locked KiB: $(ulimit -l)"
echo "RDMA devices: $(ls /sys/class/infiniband 2>/dev/null | grep -c .)")sh";

void NodeChecks::add(std::string_view line) {
  const std::string label(take_until(line, ':'));
  const auto figure = trimmed(line) == "unlimited" ? kUnlimited : parse_number<std::int64_t>(trimmed(line));
  if (!figure) return;
  std::int64_t& kept = least_.try_emplace(label, *figure).first->second;
  kept = std::min(kept, *figure);
}

// A figure that no node printed counts as none.
std::int64_t NodeChecks::least(std::string_view label) const {
  const auto found = least_.find(label);
  return found == least_.end() ? 0 : found->second;
}

Checkup NodeChecks::checks(const Cluster& cluster, const std::string& driver_version) const {
  return {cpus(cluster), locked_memory(cluster), gpus(cluster, driver_version)};
}

Check NodeChecks::cpus(const Cluster& cluster) const {
  const std::int64_t usable = least("usable CPUs");
  const std::int64_t all = least("all CPUs");
  if (usable == 0) {
    return {cluster.name, "cpus", CheckStatus::warning, "a job's CPUs could not be counted", "give its image `nproc`"};
  }
  const std::string message =
      fmt::format("a node's {} ranks may use {} of its {} CPUs", cluster.gpus_per_node, usable, all);
  if (usable >= cluster.gpus_per_node) return {cluster.name, "cpus", CheckStatus::passed, message};
  if (all > 0 && usable >= all) {
    return {cluster.name, "cpus", CheckStatus::warning, message, "ranks that share a CPU are slow, so trust no timing"};
  }
  return {cluster.name, "cpus", CheckStatus::failed, message,
          cluster.engine().is_remote
              ? "set cpus_per_gpu or exclusive, and take what binds or limits CPUs out of sbatch_args and srun_args"
              : "run meshci where it may use more CPUs, as `taskset -p $$` shows"};
}

Check NodeChecks::locked_memory(const Cluster& cluster) const {
  // NCCL's guide asks for no limit. The defaults that break it are 64 KiB and 8 MiB.
  constexpr std::int64_t kEnoughKib = 1 << 20;
  const std::int64_t kib = least("locked KiB");
  const std::string message =
      kib == kUnlimited ? "a job may lock any amount of memory" : fmt::format("a job may lock {} KiB of memory", kib);
  if (kib >= kEnoughKib) return {cluster.name, "locked memory", CheckStatus::passed, message};
  const char* const fix = cluster.engine().is_remote
                              ? "the nodes' own hard limit is that low: ask for LimitMEMLOCK=infinity in the unit of "
                                "the daemon that starts their jobs"
                              : "raise `ulimit -l` where meshci runs, as with LimitMEMLOCK=infinity in its unit";
  if (least("RDMA devices") > 0) {
    return {cluster.name, "locked memory", CheckStatus::failed, message + ", which is too little for InfiniBand", fix};
  }
  // A container can hide a node's devices.
  if (cluster.engine().is_remote) {
    return {cluster.name, "locked memory", CheckStatus::warning,
            message + ", which would be too little for InfiniBand, though a node shows none", fix};
  }
  return {cluster.name, "locked memory", CheckStatus::skipped, message + ", and there is no InfiniBand"};
}

Check NodeChecks::gpus(const Cluster& cluster, const std::string& driver_version) const {
  const std::int64_t usable = least("usable GPUs");
  const std::string message = fmt::format("a node offers {} of {}{}", usable, cluster.gpus_per_node,
                                          driver_version.empty() ? "" : ", with driver " + driver_version);
  if (usable >= cluster.gpus_per_node) return {cluster.name, "gpus", CheckStatus::passed, message};
  if (cluster.probe_backend != "cuda") {
    return {cluster.name, "gpus", CheckStatus::skipped,
            fmt::format("{}, and probe_backend is {}", message, cluster.probe_backend)};
  }
  return {cluster.name, "gpus", CheckStatus::failed, message,
          "check gpus_per_node and gpu_request, and that nvidia-smi works in a job; without GPUs, set probe_backend to "
          "cpu"};
}

}  // namespace meshci::operations
