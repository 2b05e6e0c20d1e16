#include "scheduler/executors/batch_job.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/error.h"
#include "common/core/text.h"
#include "scheduler/executors/confined.h"
#include "scheduler/executors/own_tree.h"

namespace meshci::executors {
namespace {

using Words = std::vector<std::string>;

// Slurm lowers a task's soft limits to the submitter's, and under cron or systemd too little locked memory is left for
// InfiniBand. The hard limit is the node's own.
constexpr const char* kTaskScript =
    R"sh(ulimit -S -l "$(ulimit -H -l)"; exec "$@" --node "$SLURM_PROCID" --master-addr "$(uname -n)")sh";

constexpr std::string_view kNamePrefix = "meshci-";

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

void add_if_set(Words& words, std::string_view option, const std::string& value) {
  if (!value.empty()) words.push_back(fmt::format("{}={}", option, value));
}

// To sbatch, % in a file's name starts a pattern, unless the name has a backslash, which it then drops.
std::string output_pattern(const std::string& path) {
  return has(path, "\\") ? replace_all(path, "\\", "\\\\") : replace_all(path, "%", "%%");
}

// meshci's own folders keep their paths inside the container.
std::string mount_list(const Container& container, const Allocation& allocation, const Order& order) {
  Words mounts = {order.workspace};
  if (!order.cluster.remote.programs.empty()) mounts.push_back(order.programs);
  for (const std::string& own : mounts) {
    if (own.find_first_of(",:") == std::string::npos) continue;
    throw EnvironmentError(
        fmt::format("{} cannot be mounted in a container: give the cluster a work_dir with no comma or colon", own));
  }
  if (is_confined(order)) mounts = own_mounts(allocation, order);
  append(mounts, container.mounts);
  for (std::string& mount : mounts) {
    if (mount.find(':') == std::string::npos) mount = fmt::format("{0}:{0}", mount);
  }
  return fmt::format("{}", fmt::join(mounts, ","));
}

// Only a line's own status counts. An ERR trap would also fire inside the files that it sources.
std::string setup_lines(const Order& order) {
  // A line may exit without a word, which must not look like an output that could not be written.
  std::string setup = order.cluster.remote.setup.empty() ? "" : fmt::format("echo {}\n", kSetUpBegins);
  for (const std::string& line : order.cluster.remote.setup) {
    setup += fmt::format("eval {} || {{ echo {}; exit 1; }}\n", shell_word(line),
                         shell_word(std::string(kSetUpFailed) + line));
  }
  return setup;
}

Words srun_command(const Allocation& allocation, const Order& order) {
  const RemoteSettings& slurm = order.cluster.remote;
  // The agents stop each other, with a grace in which ranks say why they failed. srun must not do it for them.
  // A site's default binding would give the one task, and so all of a node's ranks, one core.
  Words words = {"srun",
                 fmt::format("--nodes={}", allocation.nodes),
                 fmt::format("--ntasks={}", allocation.nodes),
                 "--ntasks-per-node=1",
                 "--cpu-bind=none",
                 "--kill-on-bad-exit=0",
                 "--wait=0",
                 "--export=ALL"};
  const auto& container = slurm.container;
  if (container && container->runtime == ContainerRuntime::pyxis) {
    append(words, {"--container-image=" + container->image,
                   "--container-mounts=" + mount_list(*container, allocation, order)});
    append(words, container->args);
    if (is_confined(order)) append(words, isolating_options(allocation, container->runtime));
  }
  append(words, slurm.srun_args);
  append(words, {"/bin/sh", "-c", kTaskScript, "meshci"});
  if (container && container->runtime == ContainerRuntime::apptainer) {
    append(words, {"apptainer", "exec", "--bind", mount_list(*container, allocation, order)});
    if (slurm.gpu_request != GpuRequest::none) words.emplace_back("--nv");
    append(words, container->args);
    if (is_confined(order)) append(words, isolating_options(allocation, container->runtime));
    words.push_back(container->image);
  }
  if (is_confined(order)) append(words, confined_node_words(allocation, order, setup_lines(order)));
  append(words, {order.programs / "ci-agent", "exec", allocation.dir.path});
  return words;
}

// A job must consist of whole segments, so one size cannot serve all of a cluster's jobs.
std::optional<int> segment_of(int nodes, const Order& order) {
  const std::optional<int> most = order.segment ? order.segment : order.cluster.remote.segment;
  if (!most || nodes == 1) return std::nullopt;
  int segment = std::min(*most, nodes);
  while (nodes % segment != 0) --segment;
  return segment;
}

}  // namespace

std::string batch_job_name(const Allocation& allocation) {
  constexpr std::size_t kLongest = 40;
  std::string job = allocation.job.substr(0, kLongest);
  std::ranges::replace_if(job, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return fmt::format("{}{}-{}", kNamePrefix, job, allocation.key);
}

std::optional<std::string> key_in(std::string_view job_name) {
  if (!job_name.starts_with(kNamePrefix)) return std::nullopt;
  return std::string(job_name.substr(job_name.rfind('-') + 1));
}

bool is_exclusive(const Order& order) {
  return order.cluster.remote.exclusive && order.gpus_per_node >= order.cluster.gpus_per_node;
}

Words resource_options(int nodes, const Order& order) {
  const RemoteSettings& slurm = order.cluster.remote;
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(order.time_limit + slurm.time_margin);
  Words words = {fmt::format("--nodes={}", nodes), "--ntasks-per-node=1", fmt::format("--time={}", minutes.count())};
  add_if_set(words, "--partition", slurm.partition);
  add_if_set(words, "--account", slurm.account);
  add_if_set(words, "--qos", slurm.qos);
  add_if_set(words, "--constraint", slurm.constraint);
  const std::string gpus =
      fmt::format("{}{}{}", slurm.gpu_type, slurm.gpu_type.empty() ? "" : ":", order.gpus_per_node);
  if (slurm.gpu_request == GpuRequest::gpus_per_node) words.push_back("--gpus-per-node=" + gpus);
  if (slurm.gpu_request == GpuRequest::gres) words.push_back("--gres=gpu:" + gpus);
  if (is_exclusive(order)) {
    words.emplace_back("--exclusive");
  } else if (slurm.cpus_per_gpu) {
    words.push_back(fmt::format("--cpus-per-task={}", order.gpus_per_node * *slurm.cpus_per_gpu));
  }
  if (const auto segment = segment_of(nodes, order)) words.push_back(fmt::format("--segment={}", *segment));

  // A second --exclude would replace the first.
  constexpr std::string_view kExclude = "--exclude=";
  Words excluded = order.avoided_hosts;
  for (const std::string& word : slurm.sbatch_args) {
    const bool excludes = word.starts_with(kExclude);
    (excludes ? excluded : words).push_back(word.substr(excludes ? kExclude.size() : 0));
  }
  add_if_set(words, "--exclude", fmt::format("{}", fmt::join(excluded, ",")));
  return words;
}

Words sbatch_command(const Allocation& allocation, const Order& order) {
  // A requeue would run the command again behind meshci's back. A duplicate must not truncate the output.
  Words words = {"sbatch",
                 "--parsable",
                 "--job-name=" + batch_job_name(allocation),
                 "--no-requeue",
                 "--export=ALL",
                 "--chdir=" + allocation.dir.path.string(),
                 "--open-mode=append",
                 "--output=" + output_pattern(allocation.dir.batch_output())};
  append(words, resource_options(allocation.nodes, order));
  words.push_back(allocation.dir.batch_script());
  return words;
}

std::string batch_script(const Allocation& allocation, const Order& order) {
  Words srun = srun_command(allocation, order);
  std::ranges::transform(srun, srun.begin(), shell_word);
  // A set-up line may run what is in the tree, so a pull request's are left to its sandbox or container.
  const std::string setup = is_confined(order)
                                ? confined_batch_lines(allocation)
                                : fmt::format("cd -- {} || exit 1\n{}", shell_word(order.checkout), setup_lines(order));
  // sbatch hands every SLURM_ variable to the job, and slurmd refuses an srun that has a token. After `unset` the token
  // could still be read in /proc, so the shell starts again without it.
  return fmt::format(R"sh(#!/bin/bash
[ -z "${{SLURM_JWT+set}}" ] || exec env -u SLURM_JWT /bin/bash "$0"
{}
{}{}set +e

echo "{}$SLURM_JOB_ID on $SLURM_JOB_NODELIST"
{}
meshci_status=$?
echo "{}$meshci_status"
exit $meshci_status
)sh",
                     claiming_lines(allocation.dir, engine_of(ExecutorKind::slurm)), copying_lines(order), setup,
                     kAgentsStart, fmt::join(srun, " "), kAgentsEnded);
}

}  // namespace meshci::executors
