#include "agent/observation/examine.h"

#include <algorithm>
#include <map>

#include "agent/observation/python_stack.h"
#include "agent/system/job_processes.h"
#include "agent/system/nvidia_smi.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A process's state is sampled several times, since a polling loop shows a different one each time. The samples outlast
// one interval of the sampler, so that file traffic reaches the driver before the answer does.
constexpr int kStateSamples = 12;
constexpr auto kStateSamplePause = 100ms;
constexpr double kLeastBusyCores = 0.25;  // A loop that polls and sleeps takes far less.
// The driver waits a minute for an answer.
constexpr auto kGpuLimit = 10s;

// The job's processes that lived through a whole examination, and what each did during it.
struct Watch {
  std::vector<Process> processes;
  std::map<pid_t, RankState> states;
  std::map<pid_t, double> cpu_before_s;
  std::vector<Process> at_the_end;  // This includes the processes that began meanwhile.
  double seconds = 0;
};

Watch watch_processes(const std::stop_token& stop) {
  JobProcesses job_processes;
  const auto began = Clock::now();
  const std::vector<Process> before = job_processes.scan();
  std::map<pid_t, std::map<Doing, int>> counts;
  for (int taken = 0; taken < kStateSamples; ++taken, pause_for(kStateSamplePause, stop)) {
    for (const Process& process : before) ++counts[process.pid][activity_of(process.pid)];
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - began).count();
  Watch watch{.at_the_end = job_processes.scan(), .seconds = seconds};
  for (const Process& process : before) watch.cpu_before_s[process.pid] = process.cpu_s;
  for (const Process& process : watch.at_the_end) {
    const auto earlier = std::ranges::find(before, process.pid, &Process::pid);
    if (earlier == before.end() || process.state == 'Z') continue;
    const std::string function = read_proc(process.pid, "wchan");
    watch.processes.push_back(process);
    watch.states[process.pid] = {
        .pid = process.pid,
        .doing = std::ranges::max_element(counts[process.pid], {}, &std::pair<const Doing, int>::second)->first,
        .kernel_function = function == "0" ? "" : function,
        .cpu_cores = (process.cpu_s - earlier->cpu_s) / seconds};
  }
  return watch;
}

// Children count too, such as a compiler that the rank waits for. So does being runnable, since on a crowded machine a
// busy process may get little CPU time.
bool uses_cpu(pid_t top, const Watch& watch) {
  double used_s = 0;
  for (const Process& process : subtree_of(top, watch.at_the_end)) {
    const auto state = watch.states.find(process.pid);
    if (state != watch.states.end() && state->second.doing == Doing::running) return true;
    const auto before_s = watch.cpu_before_s.find(process.pid);
    used_s += process.cpu_s - (before_s == watch.cpu_before_s.end() ? 0 : before_s->second);
  }
  return used_s >= kLeastBusyCores * watch.seconds;
}

// Describes a rank by the process that does its work, and not by the shell above that or a data loader below it.
RankState rank_at(pid_t top, std::optional<int> rank, const Watch& watch) {
  const std::vector<Process> tree = subtree_of(top, watch.processes);
  if (tree.empty()) return {.rank = rank, .doing = Doing::exited};
  auto worker = std::ranges::find_if(tree, is_python, &Process::pid);
  if (worker == tree.end()) {
    worker =
        std::ranges::find_if(tree, [&](const Process& one) { return watch.states.at(one.pid).doing != Doing::child; });
  }
  RankState state = watch.states.at(worker == tree.end() ? top : worker->pid);
  state.rank = rank;
  state.uses_cpu = uses_cpu(top, watch);
  return state;
}

// The ranks that a launcher started are recognised by their RANK variable.
std::vector<RankState> ranks_under(pid_t launcher, NodeRanks ranks, const Watch& watch) {
  std::map<int, pid_t> tops;
  bool fills_node = false;
  for (const Process& process : subtree_of(launcher, watch.processes)) {
    Variables variables = variables_of(process.pid);
    const int rank = parse_number<int>(variables["RANK"]).value_or(-1);
    if (rank < ranks.first || rank >= ranks.first + ranks.count || !tops.emplace(rank, process.pid).second) continue;
    fills_node = parse_number<int>(variables["LOCAL_WORLD_SIZE"]) == ranks.count;
  }
  if (tops.empty()) return {rank_at(launcher, ranks.count == 1 ? std::optional(ranks.first) : std::nullopt, watch)};
  std::vector<RankState> states;
  for (int rank = ranks.first; rank < ranks.first + ranks.count; ++rank) {
    if (tops.contains(rank) || fills_node) states.push_back(rank_at(tops[rank], rank, watch));
  }
  return states;
}

std::vector<RankState> find_ranks(const NodeView& view, const Watch& watch) {
  std::vector<RankState> states;
  for (const NodeView::Root& root : view.roots) {
    if (!root.rank) return ranks_under(root.pid, view.ranks, watch);
    states.push_back(rank_at(root.pid, root.rank, watch));
  }
  return states;
}

void add_gpus(std::vector<RankState>& states, const NodeView& view, const std::stop_token& stop) {
  if (view.visible_gpus == "") return;
  Tool tool;
  const std::vector<GpuSample> gpus = visible_samples(ask_gpus(tool, kGpuLimit, stop).gpus, view.visible_gpus);
  // If a GPU is missing from the answer, the others would be matched to the wrong ranks.
  if (gpus.empty() || (view.visible_gpus && gpus.size() != split(*view.visible_gpus, ',').size())) return;
  const std::map<int, double> traffic = ask_memory_utilization(tool, kGpuLimit, stop);
  const auto traffic_of = [&](const GpuSample& gpu) {
    return traffic.contains(gpu.index) ? std::optional(traffic.at(gpu.index)) : std::nullopt;
  };
  for (RankState& state : states) {
    // A command whose ranks are not visible is judged by its least active GPU.
    state.gpu =
        state.rank ? gpus[(*state.rank - view.ranks.first) % gpus.size()] : std::ranges::min(gpus, {}, traffic_of);
    state.gpu_memory_utilization = traffic_of(*state.gpu);
  }
}

}  // namespace

std::vector<RankState> examine(const NodeView& view, const std::stop_token& stop) {
  const auto asked_at = Clock::now();
  std::vector<RankState> states = find_ranks(view, watch_processes(stop));
  for (RankState& state : states) view.last_lines.fill(state, asked_at);
  add_gpus(states, view, stop);
  add_python_stacks(states, view.trees, stop);
  return states;
}

}  // namespace meshci::agent
