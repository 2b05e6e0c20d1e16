#include "analysis/triage/cause/stall.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/logs/lines.h"
#include "common/logs/steps.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kMostNamed = 4;
constexpr double kIdleGpu = 5;
constexpr double kBusyGpu = 50;
constexpr double kEarlierSeconds = 1;

struct ObservedRank {
  RankState state;
  int node = 0;
  std::int64_t log_line = 0;
};
using ObservedRanks = std::vector<ObservedRank>;

// Ranks that stand out from the others, and a description of the first of them.
struct Suspects {
  ObservedRanks ranks;
  std::string how;
};

template <class Test>
ObservedRanks ranks_where(const ObservedRanks& ranks, Test test) {
  ObservedRanks found;
  std::ranges::copy_if(ranks, std::back_inserter(found), [&](const ObservedRank& one) { return test(one.state); });
  return found;
}

// A state that more than half of the ranks share may be just how they wait.
bool are_few(const ObservedRanks& some, const ObservedRanks& all) {
  return !some.empty() && 2 * some.size() <= all.size();
}

// Returns the ranks whose key differs from the one that a majority shares.
template <class Key>
ObservedRanks unlike_most(const ObservedRanks& ranks, Key key_of) {
  std::map<decltype(key_of(RankState{})), std::size_t> counts;
  for (const ObservedRank& one : ranks) ++counts[key_of(one.state)];
  for (const auto& entry : counts) {
    if (2 * entry.second <= ranks.size()) continue;
    return ranks_where(ranks, [&](const RankState& state) { return key_of(state) != entry.first; });
  }
  return {};
}

Suspects described(ObservedRanks ranks) {
  if (ranks.empty()) return {};
  const RankState& state = ranks.front().state;
  std::string how = logs::describe(state.doing);
  if (!state.stack.empty()) how += " in " + logs::place_in(state.stack);
  return {std::move(ranks), std::move(how)};
}

bool may_wait_for_peers(const RankState& state) {
  return state.doing != Doing::sleeping && state.doing != Doing::child && state.doing != Doing::pipe;
}

// Waiting for a peer never suspends a process or makes it uninterruptible, so such a rank has a fault of its own.
Suspects frozen(const ObservedRanks& live) {
  ObservedRanks found = ranks_where(live, [](const RankState& state) {
    return state.doing == Doing::suspended || state.doing == Doing::uninterruptible;
  });
  return found.size() < live.size() ? described(std::move(found)) : Suspects{};
}

// DDP waits for its gradients inside the backward pass, and with NCCL a rank waits where it next needs a result.
bool is_in_collective(const RankState& state) {
  return state.is_in_collective() || (!state.stack.empty() && state.stack.front().starts_with("_engine_run_backward "));
}

Suspects by_stack(const ObservedRanks& live) {
  if (!ranks_where(live, [](const RankState& state) { return state.stack.empty(); }).empty()) return {};
  ObservedRanks outside = ranks_where(live, [](const RankState& state) { return !is_in_collective(state); });
  if (are_few(outside, live)) return described(std::move(outside));
  ObservedRanks unlike = unlike_most(live, [](const RankState& state) { return state.stack; });
  // One rank alone in a collective that the rest never entered is waiting for them.
  if (!outside.empty() && !ranks_where(unlike, is_in_collective).empty()) return {};
  return described(std::move(unlike));
}

std::optional<std::int64_t> last_step(const RankState& state) {
  const auto step = logs::StepReader().parse(logs::plain_text(state.last_line));
  return step && step->form > StepForm::epoch ? step->number : std::nullopt;
}

Suspects by_step(const ObservedRanks& live) {
  std::set<std::optional<std::int64_t>> steps;
  for (const ObservedRank& one : live) steps.insert(last_step(one.state));
  if (steps.size() < 2 || steps.contains(std::nullopt)) return {};
  ObservedRanks behind = ranks_where(live, [&](const RankState& state) { return last_step(state) == *steps.begin(); });
  if (!are_few(behind, live)) return {};
  Suspects suspects = described(std::move(behind));
  suspects.how += fmt::format(", at step {} where others have reached {}", **steps.begin(), **steps.rbegin());
  return suspects;
}

// NCCL's kernels spin while they wait, so the rank with the idle GPU is the one that has not arrived.
Suspects by_gpu(const ObservedRanks& live) {
  const auto use = [](const RankState& state) { return state.gpu ? state.gpu->utilization : std::nullopt; };
  ObservedRanks idle = ranks_where(live, [&](const RankState& state) { return use(state) && use(state) <= kIdleGpu; });
  const ObservedRanks busy = ranks_where(live, [&](const RankState& state) { return use(state) >= kBusyGpu; });
  if (!are_few(idle, live) || idle.size() + busy.size() < live.size()) return {};
  Suspects suspects = described(std::move(idle));
  suspects.how += ", with an idle GPU where the others are busy";
  return suspects;
}

Suspects by_process_state(const ObservedRanks& live) {
  if (!ranks_where(live, [](const RankState& state) { return state.doing == Doing::unknown; }).empty()) return {};
  ObservedRanks elsewhere = ranks_where(live, [](const RankState& state) { return !may_wait_for_peers(state); });
  if (are_few(elsewhere, live)) return described(std::move(elsewhere));
  if (!elsewhere.empty()) return {};
  // The rank that serves the others polls several sockets where they read one.
  return described(unlike_most(
      live, [](const RankState& state) { return state.doing == Doing::polling ? Doing::socket : state.doing; }));
}

Suspects by_silence(const ObservedRanks& live) {
  std::vector<double> quiet;
  for (const ObservedRank& one : live) {
    if (!one.state.quiet_s) return {};
    quiet.push_back(*one.state.quiet_s);
  }
  std::ranges::sort(quiet);
  const double usual = quiet[quiet.size() / 2];
  // This sign counts only if the rest fell silent together. Otherwise they merely print at different times.
  if (usual > quiet.front() + kEarlierSeconds) return {};
  Suspects suspects =
      described(ranks_where(live, [&](const RankState& state) { return state.quiet_s > usual + kEarlierSeconds; }));
  suspects.how += ", and fell silent before the others";
  return suspects;
}

// Tries each sign, from the most reliable to the least.
Suspects find_suspects(const ObservedRanks& all) {
  const ObservedRanks live = ranks_where(all, [](const RankState& state) { return state.doing != Doing::exited; });
  if (live.empty() || !ranks_where(all, [](const RankState& state) { return !state.rank; }).empty()) return {};
  if (all.size() == 1) return described(all);
  if (Suspects suspects = frozen(live); !suspects.ranks.empty()) return suspects;

  const ObservedRanks exited = ranks_where(all, [](const RankState& state) { return state.doing == Doing::exited; });
  if (are_few(exited, all) && ranks_where(live, may_wait_for_peers).size() == live.size()) {
    return {exited, "has exited while others still wait"};
  }
  if (!exited.empty()) {
    Suspects suspects = described(live);
    suspects.how += ", though others have finished";
    return suspects;
  }
  for (const auto sign : {by_stack, by_step, by_gpu, by_process_state, by_silence}) {
    if (Suspects suspects = sign(live); !suspects.ranks.empty()) return suspects;
  }
  return {};
}

struct Answers {
  std::string why = "no progress";
  ObservedRanks ranks;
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
  std::map<int, ObservedRanks> pending;
  for (const Event& event : events) {
    if (const auto* state = std::get_if<RankState>(&event.fact)) {
      pending[event.node].push_back({*state, event.node, event.log_line});
    } else if (const auto* answered = std::get_if<Answered>(&event.fact)) {
      const ObservedRanks ranks = std::exchange(pending[event.node], {});
      if (answered->inquiry.id != last.id || answers.silent_nodes.erase(event.node) == 0) continue;
      answers.ranks.insert(answers.ranks.end(), ranks.begin(), ranks.end());
    } else if (event.kind() == EventKind::node_finished && event.time < stopped_at &&
               answers.silent_nodes.erase(event.node) > 0) {
      for (int local = 0; local < ranks_per_node; ++local) {
        answers.ranks.push_back({{.rank = (event.node * ranks_per_node) + local, .doing = Doing::exited}, event.node});
      }
    }
  }
  std::ranges::sort(answers.ranks, {}, [](const ObservedRank& one) { return std::pair(one.state.rank, one.node); });
  return answers;
}

// A rank that skipped a collective has moved on from the faulty code, but the others still wait inside it.
std::string where_the_others_are(const ObservedRanks& all, const std::vector<int>& at_fault) {
  std::set<std::string> places;
  for (const ObservedRank& one : all) {
    if (!std::ranges::binary_search(at_fault, one.state.rank.value_or(-1)))
      places.insert(logs::place_in(one.state.stack));
  }
  return places.size() == 1 && !places.begin()->empty() ? "; the others are in " + *places.begin() : "";
}

// Quotes a few of the ranks at fault, and one other rank for comparison.
std::vector<Evidence> evidence_of(const ObservedRanks& all, const std::vector<int>& at_fault) {
  std::vector<Evidence> evidence;
  std::size_t culprits = kMostNamed;
  std::size_t others = at_fault.empty() ? kMostNamed : 1;
  for (const ObservedRank& one : all) {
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
  } else if (const Suspects suspects = find_suspects(answers.ranks); !suspects.ranks.empty()) {
    for (const ObservedRank& one : suspects.ranks) stall.ranks.push_back(*one.state.rank);
    finding = fmt::format("rank {} {}", stall.ranks.front(), suspects.how);
    if (stall.ranks.size() > 1) finding += fmt::format(" (one of {} such ranks)", stall.ranks.size());
    finding += where_the_others_are(answers.ranks, stall.ranks);
  }
  stall.summary = fmt::format("{}: {}", answers.why, finding);
  stall.evidence = evidence_of(answers.ranks, stall.ranks);
  return stall;
}

}  // namespace meshci::triage
