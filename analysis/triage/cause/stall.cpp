#include "analysis/triage/cause/stall.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/logs/rank_state.h"
#include "common/logs/steps.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kMostNamed = 4;
constexpr double kIdleGpu = 5;
constexpr double kBusyGpu = 50;
constexpr double kEarlierSeconds = 1;

struct Seen {
  RankState state;
  int node = 0;
  std::int64_t log_line = 0;
};
using SeenRanks = std::vector<Seen>;

// Ranks that stand out, and what is true of the first of them.
struct Odd {
  SeenRanks ranks;
  std::string how;
};

template <class Test>
SeenRanks those(const SeenRanks& ranks, Test test) {
  SeenRanks found;
  std::ranges::copy_if(ranks, std::back_inserter(found), [&](const Seen& one) { return test(one.state); });
  return found;
}

// Whatever half of the ranks or more have in common may be just how they wait.
bool are_few(const SeenRanks& some, const SeenRanks& all) { return !some.empty() && 2 * some.size() <= all.size(); }

// Those that differ from a majority which is all alike.
template <class Key>
SeenRanks unlike_most(const SeenRanks& ranks, Key key_of) {
  std::map<decltype(key_of(RankState{})), std::size_t> counts;
  for (const Seen& one : ranks) ++counts[key_of(one.state)];
  for (const auto& entry : counts) {
    if (2 * entry.second <= ranks.size()) continue;
    return those(ranks, [&](const RankState& state) { return key_of(state) != entry.first; });
  }
  return {};
}

Odd as_they_are(SeenRanks ranks) {
  if (ranks.empty()) return {};
  const RankState& state = ranks.front().state;
  std::string how = logs::describe(state.doing);
  if (!state.stack.empty()) how += " in " + logs::place_in(state.stack);
  return {std::move(ranks), std::move(how)};
}

bool may_wait_for_peers(const RankState& state) {
  return state.doing != Doing::sleeping && state.doing != Doing::child && state.doing != Doing::pipe;
}

// Waiting for a peer never stops a process, or puts it beyond signals.
Odd frozen(const SeenRanks& live) {
  SeenRanks found = those(live, [](const RankState& state) {
    return state.doing == Doing::suspended || state.doing == Doing::uninterruptible;
  });
  return found.size() < live.size() ? as_they_are(std::move(found)) : Odd{};
}

// DDP waits for its gradients inside the backward pass, and with NCCL a rank waits where it next needs a result.
bool is_in_collective(const RankState& state) {
  return state.is_in_collective() || (!state.stack.empty() && state.stack.front().starts_with("_engine_run_backward "));
}

Odd by_stack(const SeenRanks& live) {
  if (!those(live, [](const RankState& state) { return state.stack.empty(); }).empty()) return {};
  SeenRanks outside = those(live, [](const RankState& state) { return !is_in_collective(state); });
  if (are_few(outside, live)) return as_they_are(std::move(outside));
  SeenRanks unlike = unlike_most(live, [](const RankState& state) { return state.stack; });
  // One rank alone in a collective that the rest never entered is waiting for them.
  if (!outside.empty() && !those(unlike, is_in_collective).empty()) return {};
  return as_they_are(std::move(unlike));
}

std::optional<std::int64_t> last_step(const RankState& state) {
  const auto step = logs::StepReader().parse(logs::plain_text(state.last_line));
  return step && step->form > StepForm::epoch ? step->number : std::nullopt;
}

Odd by_step(const SeenRanks& live) {
  std::set<std::optional<std::int64_t>> steps;
  for (const Seen& one : live) steps.insert(last_step(one.state));
  if (steps.size() < 2 || steps.contains(std::nullopt)) return {};
  SeenRanks behind = those(live, [&](const RankState& state) { return last_step(state) == *steps.begin(); });
  if (!are_few(behind, live)) return {};
  Odd odd = as_they_are(std::move(behind));
  odd.how += fmt::format(", at step {} where others have reached {}", **steps.begin(), **steps.rbegin());
  return odd;
}

// NCCL's kernels spin while they wait, so it is the idle GPU that is missing.
Odd by_gpu(const SeenRanks& live) {
  const auto use = [](const RankState& state) { return state.gpu ? state.gpu->utilization : std::nullopt; };
  SeenRanks idle = those(live, [&](const RankState& state) { return use(state) && use(state) <= kIdleGpu; });
  const SeenRanks busy = those(live, [&](const RankState& state) { return use(state) >= kBusyGpu; });
  if (!are_few(idle, live) || idle.size() + busy.size() < live.size()) return {};
  Odd odd = as_they_are(std::move(idle));
  odd.how += ", with an idle GPU where the others are busy";
  return odd;
}

Odd by_process_state(const SeenRanks& live) {
  if (!those(live, [](const RankState& state) { return state.doing == Doing::unknown; }).empty()) return {};
  SeenRanks elsewhere = those(live, [](const RankState& state) { return !may_wait_for_peers(state); });
  if (are_few(elsewhere, live)) return as_they_are(std::move(elsewhere));
  if (!elsewhere.empty()) return {};
  // The rank that serves the others polls several sockets where they read one.
  return as_they_are(unlike_most(
      live, [](const RankState& state) { return state.doing == Doing::polling ? Doing::socket : state.doing; }));
}

Odd by_silence(const SeenRanks& live) {
  std::vector<double> quiet;
  for (const Seen& one : live) {
    if (!one.state.quiet_s) return {};
    quiet.push_back(*one.state.quiet_s);
  }
  std::ranges::sort(quiet);
  const double usual = quiet[quiet.size() / 2];
  // Only if the rest fell silent together. Else they merely print at different times.
  if (usual > quiet.front() + kEarlierSeconds) return {};
  Odd odd = as_they_are(those(live, [&](const RankState& state) { return state.quiet_s > usual + kEarlierSeconds; }));
  odd.how += ", and fell silent before the others";
  return odd;
}

// From the surest sign to the least.
Odd odd_ones(const SeenRanks& all) {
  const SeenRanks live = those(all, [](const RankState& state) { return state.doing != Doing::exited; });
  if (live.empty() || !those(all, [](const RankState& state) { return !state.rank; }).empty()) return {};
  if (all.size() == 1) return as_they_are(all);
  if (Odd odd = frozen(live); !odd.ranks.empty()) return odd;

  const SeenRanks exited = those(all, [](const RankState& state) { return state.doing == Doing::exited; });
  if (are_few(exited, all) && those(live, may_wait_for_peers).size() == live.size()) {
    return {exited, "has exited while others still wait"};
  }
  if (!exited.empty()) {
    Odd odd = as_they_are(live);
    odd.how += ", though others have finished";
    return odd;
  }
  for (const auto sign : {by_stack, by_step, by_gpu, by_process_state, by_silence}) {
    if (Odd odd = sign(live); !odd.ranks.empty()) return odd;
  }
  return {};
}

struct Answers {
  std::string why = "no progress";
  SeenRanks ranks;
  std::set<int> silent_nodes;
};

Answers answers_in(const std::vector<Event>& events, int nodes, int ranks_per_node, Time stopped_at) {
  Inquiry last;
  for (const Event& event : events) {
    const auto* answered = std::get_if<Answered>(&event.fact);
    if (answered != nullptr && answered->inquiry.id >= last.id) last = answered->inquiry;
  }
  Answers answers;
  if (!last.why.empty()) answers.why = last.why;
  for (int node = 0; node < nodes; ++node) answers.silent_nodes.insert(node);
  std::map<int, SeenRanks> pending;
  for (const Event& event : events) {
    if (const auto* state = std::get_if<RankState>(&event.fact)) {
      pending[event.node].push_back({*state, event.node, event.log_line});
    } else if (const auto* answered = std::get_if<Answered>(&event.fact)) {
      const SeenRanks ranks = std::exchange(pending[event.node], {});
      if (answered->inquiry.id != last.id || answers.silent_nodes.erase(event.node) == 0) continue;
      answers.ranks.insert(answers.ranks.end(), ranks.begin(), ranks.end());
    } else if (event.kind() == EventKind::node_finished && event.time < stopped_at &&
               answers.silent_nodes.erase(event.node) > 0) {
      for (int local = 0; local < ranks_per_node; ++local) {
        answers.ranks.push_back({{.rank = (event.node * ranks_per_node) + local, .doing = Doing::exited}, event.node});
      }
    }
  }
  std::ranges::sort(answers.ranks, {}, [](const Seen& one) { return std::pair(one.state.rank, one.node); });
  return answers;
}

// A rank that has skipped a collective is found far from the fault. The others are still in the function that has it.
std::string where_the_others_are(const SeenRanks& all, const std::vector<int>& at_fault) {
  std::set<std::string> places;
  for (const Seen& one : all) {
    if (!std::ranges::binary_search(at_fault, one.state.rank.value_or(-1)))
      places.insert(logs::place_in(one.state.stack));
  }
  return places.size() == 1 && !places.begin()->empty() ? "; the others are in " + *places.begin() : "";
}

// A few of the ranks at fault, and one of the others to compare them with.
std::vector<Evidence> evidence_of(const SeenRanks& all, const std::vector<int>& at_fault) {
  std::vector<Evidence> evidence;
  std::size_t culprits = kMostNamed;
  std::size_t others = at_fault.empty() ? kMostNamed : 1;
  for (const Seen& one : all) {
    std::size_t& room = std::ranges::binary_search(at_fault, one.state.rank.value_or(-1)) ? culprits : others;
    if (one.log_line == 0 || room == 0) continue;
    --room;
    evidence.push_back({one.log_line, logs::describe(one.state, one.node)});
  }
  return evidence;
}

}  // namespace

std::optional<Stall> stall_in(const std::vector<Event>& events, int nodes, int ranks_per_node) {
  const auto stop = std::ranges::find(events, EventKind::stopping, &Event::kind);
  if (stop == events.end() || std::get<Stopping>(stop->fact).reason != StopReason::stalled) return std::nullopt;

  const Answers answers = answers_in(events, nodes, ranks_per_node, stop->time);
  Stall stall;
  std::string finding = "which rank the others wait for cannot be told";
  if (!answers.silent_nodes.empty()) {
    for (int rank = 0; rank < nodes * ranks_per_node; ++rank) {
      if (answers.silent_nodes.contains(rank / ranks_per_node)) stall.ranks.push_back(rank);
    }
    finding = fmt::format("node {} does not answer", fmt::join(answers.silent_nodes, ", "));
  } else if (const Odd odd = odd_ones(answers.ranks); !odd.ranks.empty()) {
    for (const Seen& one : odd.ranks) stall.ranks.push_back(*one.state.rank);
    finding = fmt::format("rank {} {}", stall.ranks.front(), odd.how);
    if (stall.ranks.size() > 1) finding += fmt::format(" (one of {} such ranks)", stall.ranks.size());
    finding += where_the_others_are(answers.ranks, stall.ranks);
  }
  stall.summary = fmt::format("{}: {}", answers.why, finding);
  stall.evidence = evidence_of(answers.ranks, stall.ranks);
  return stall;
}

}  // namespace meshci::triage
