// What `meshci doctor` asks of Slurm before it submits anything.

#include <cstdlib>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"
#include "scheduler/executors/batch_job.h"
#include "scheduler/executors/slurm.h"

namespace meshci::executors {
namespace {

Check check_commands(const Cluster& cluster, const std::vector<std::string>& missing) {
  using enum CheckStatus;
  if (!missing.empty()) {
    return {cluster.name, "commands", failed, fmt::format("not on PATH: {}", fmt::join(missing, ", ")),
            "run meshci on a login node, or load Slurm's module first"};
  }
  const platform::Captured version = run_slurm({"sbatch", "--version"});
  const std::string said = complaint_in(version.ok() ? version.output : version.errors);
  if (!version.ok()) return {cluster.name, "commands", failed, said, "make `sbatch --version` work in this shell"};
  constexpr int kOldest = 22;
  const std::size_t digit = said.find_first_of("0123456789");
  if (digit != std::string::npos && std::strtol(&said[digit], nullptr, 10) < kOldest) {
    return {cluster.name, "commands", warning, said, "meshci is written for Slurm 22.05 and later"};
  }
  return {cluster.name, "commands", passed, said};
}

// A wrong name of a partition or an account is reported at once, with no wait in the queue.
Check check_request(const Order& order, int nodes) {
  std::vector<std::string> argv = {"sbatch", "--test-only", "--wrap=true"};
  const std::vector<std::string> options = resource_options(nodes, order);
  argv.insert(argv.end(), options.begin(), options.end());
  const platform::Captured tried = run_slurm(argv, order.variables);
  if (tried.ok()) {
    return {order.cluster.name, "request", CheckStatus::passed, fmt::format("Slurm takes {}", fmt::join(options, " "))};
  }
  const bool is_unreachable = !tried.status || is_temporary_error(tried.errors);
  return {order.cluster.name, "request", CheckStatus::failed,
          fmt::format("sbatch {}: {}", fmt::join(options, " "), complaint_in(tried.errors)),
          is_unreachable
              ? "try again once `scontrol ping` answers"
              : "compare the cluster's partition, account, qos, constraint and GPUs with `sinfo -o '%P %D %G %f %l'`"};
}

}  // namespace

std::vector<std::string> SlurmExecutor::missing_commands() const {
  const char* const path = std::getenv("PATH");
  std::vector<std::string> missing = {"sbatch", "squeue", "scancel", "srun"};
  for (const std::string_view folder : split(path == nullptr ? "/bin:/usr/bin" : path, ':')) {
    std::erase_if(
        missing, [&](const std::string& name) { return ::access((platform::Path(folder) / name).c_str(), X_OK) == 0; });
  }
  return missing;
}

Checkup SlurmExecutor::check(const Order& order, int nodes) const {
  std::map<std::string, bool> asked;
  Checkup checks = {check_commands(order.cluster, missing_commands())};
  if (checks.back().status != CheckStatus::failed) checks.push_back(check_request(with_cpus(order, asked), nodes));
  return checks;
}

}  // namespace meshci::executors
