#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "scheduler/policy/stall.h"

namespace meshci::policy {
namespace {

// Both are percentages.
constexpr double kIdleDevice = 5;
constexpr double kLeastMemoryTraffic = 5;

enum class Computes { no, maybe, yes };

// A rank that waits for NCCL keeps both its GPU and a core busy. But it only polls a few flags, where a computation
// streams tensors through the GPU's memory.
Computes computes(const RankState& rank) {
  if (rank.doing == Doing::exited || rank.doing == Doing::suspended) return Computes::no;
  if (rank.gpu_memory_utilization >= kLeastMemoryTraffic) return Computes::yes;
  if (rank.is_in_collective()) return Computes::no;
  if (rank.gpu && rank.gpu->utilization > kIdleDevice) {
    return rank.gpu_memory_utilization ? Computes::no : Computes::maybe;
  }
  if (!rank.uses_cpu) return Computes::no;
  if (!rank.gpu) return Computes::yes;
  // NCCL's own threads can spin beside a main thread that is stuck. A GPU that reports no use may be waiting.
  const bool is_own_work = rank.doing == Doing::running || rank.doing == Doing::child;
  return is_own_work && rank.gpu->utilization ? Computes::yes : Computes::maybe;
}

// Ranks that look busy beside such a rank are most likely spinning while they wait for it.
bool keeps_others_waiting(const RankState& rank) {
  constexpr Doing kNoWaitForPeers[] = {Doing::suspended, Doing::uninterruptible, Doing::sleeping, Doing::child,
                                       Doing::pipe};
  return computes(rank) == Computes::no && std::ranges::count(kNoWaitForPeers, rank.doing) > 0;
}

// A stack outside any collective, or traffic in the GPU's memory, shows that a rank is not spinning.
bool is_surely_computing(const RankState& rank) {
  return computes(rank) == Computes::yes && (!rank.stack.empty() || rank.gpu_memory_utilization >= kLeastMemoryTraffic);
}

}  // namespace

WorkShown work_shown(const std::vector<RankState>& ranks) {
  if (std::ranges::count(ranks, Computes::no, computes) == std::ssize(ranks)) return WorkShown::none;
  if (std::ranges::count(ranks, Computes::yes, computes) == std::ssize(ranks)) return WorkShown::all;
  const bool is_spin =
      std::ranges::any_of(ranks, keeps_others_waiting) && std::ranges::none_of(ranks, is_surely_computing);
  return is_spin ? WorkShown::none : WorkShown::some;
}

WorkShown work_shown(const std::vector<Event>& events, std::int64_t inquiry, int nodes) {
  std::map<int, std::vector<RankState>> unclaimed;  // By node. An answer follows its ranks' states.
  std::vector<RankState> ranks;
  std::set<int> heard;
  for (const Event& event : events) {
    if (const auto* state = std::get_if<RankState>(&event.fact)) {
      unclaimed[event.node].push_back(*state);
    } else if (const auto* answered = std::get_if<Answered>(&event.fact)) {
      std::vector<RankState> states = std::exchange(unclaimed[event.node], {});
      if (answered->inquiry.id != inquiry) continue;
      heard.insert(event.node);
      std::ranges::move(states, std::back_inserter(ranks));
    } else if (event.kind() == EventKind::node_finished && heard.insert(event.node).second) {
      ranks.push_back({.doing = Doing::exited});
    }
  }
  return std::ssize(heard) < nodes ? WorkShown::none : work_shown(ranks);
}

}  // namespace meshci::policy
