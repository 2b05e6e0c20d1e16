#include "server/report/ranks.h"

#include <span>

#include "common/logs/lines.h"
#include "server/report/document_codec.h"

namespace meshci::report {
namespace {

// The rank that an event names, or else all the ranks of its node. A spool may hold a number that is out of range.
std::span<RankEnd> ranks_of_event(std::span<RankEnd> all, const JobPlan& plan, const Event& event,
                                  std::optional<int> rank) {
  if (rank) return *rank >= 0 && *rank < std::ssize(all) ? all.subspan(*rank, 1) : all.first(0);
  if (event.node < 0 || event.node >= plan.nodes) return {};
  return all.subspan(static_cast<std::size_t>(event.node) * plan.gpus_per_node, plan.gpus_per_node);
}

void take_exit(const Event& event, const ProcessExited& exit, std::optional<Time> first_bad, RankEnd& end) {
  if (!exit.rank && end.exit && !end.is_nodes_exit) return;
  end.fate = exit.stopped ? Fate::stopped : exit.status.ok() ? Fate::passed : Fate::failed;
  end.exit = exit.status;
  end.is_nodes_exit = !exit.rank;
  end.line = event.log_line;
  if (!exit.status.ok()) end.after_s = std::chrono::duration<double>(event.time - *first_bad).count();
}

}  // namespace

std::vector<RankEnd> rank_ends(const JobPlan& plan, const Attempt& attempt, const std::vector<Event>& events) {
  std::vector<RankEnd> ends(plan.world_size());
  for (int rank = 0; RankEnd & end : ends) end.rank = rank++;
  const Fate started = attempt.ended() ? Fate::lost : Fate::running;
  std::optional<Time> first_bad;
  for (const Event& event : events) {
    if (const auto* start = std::get_if<ProcessStarted>(&event.fact)) {
      for (RankEnd& end : ranks_of_event(ends, plan, event, start->rank)) end.fate = end.exit ? end.fate : started;
    } else if (const auto* exit = std::get_if<ProcessExited>(&event.fact)) {
      if (!first_bad && !exit->status.ok()) first_bad = event.time;
      for (RankEnd& end : ranks_of_event(ends, plan, event, exit->rank)) take_exit(event, *exit, first_bad, end);
    } else if (const auto* state = std::get_if<RankState>(&event.fact)) {
      for (RankEnd& end : ranks_of_event(ends, plan, event, state->rank)) end.state = *state;
    }
  }
  if (!attempt.diagnosis) return ends;
  for (const int rank : attempt.diagnosis->ranks) {
    for (RankEnd& end : ranks_of_event(ends, plan, {}, rank)) end.fate = Fate::at_fault;
  }
  return ends;
}

RanksDocument ranks_document(const store::Store& store, const JobPlan& plan, const Attempt& attempt) {
  std::vector<RankEnd> ends = rank_ends(plan, attempt, store.attempts.events_of(attempt.id));
  for (const auto& [rank, gib] : store.observations.rank_peaks_of(attempt.id)) {
    for (RankEnd& end : ranks_of_event(ends, plan, {}, rank)) end.peak_allocated_gib = gib;
  }
  const std::vector<std::string>& hosts = attempt.placement.hosts;
  RanksDocument document;
  for (int node = 0; node < plan.nodes; ++node) {
    const auto ranks = std::span(ends).subspan(static_cast<std::size_t>(node) * plan.gpus_per_node, plan.gpus_per_node);
    document.items.push_back(
        {node, node < std::ssize(hosts) ? std::optional(hosts[node]) : std::nullopt, {ranks.begin(), ranks.end()}});
  }
  return document;
}

void fields(const RankEnd& it, auto&& field) {
  MESHCI_FIELDS(it, rank, fate);
  field("exit", it.exit ? std::optional(logs::describe(*it.exit)) : std::nullopt);
  field("exit_of_node", it.is_nodes_exit);
  field("after_s", it.after_s);
  field("line", unless_zero(it.line));
  field("state", it.state);
  field("activity", it.state ? std::optional<std::string>(logs::describe(it.state->doing)) : std::nullopt);
  field("peak_allocated_gib", it.peak_allocated_gib);
}

void fields(const NodeRanks& it, auto&& field) { MESHCI_FIELDS(it, node, host, ranks); }

MESHCI_API_DOCUMENT(RanksDocument);

}  // namespace meshci::report
