#include "server/report/ranks.h"

#include <span>

#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "common/logs/lines.h"

namespace meshci::report {
namespace {

// The one that is named, or else all of the event's node. A spool may name any number.
std::span<RankEnd> meant(std::span<RankEnd> all, const PlannedJob& plan, const Event& event, std::optional<int> rank) {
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

Json json_of_rank(int rank, const RankEnd& end) {
  return {{"rank", rank},
          {"fate", name_of(end.fate)},
          {"exit", end.exit ? Json(logs::describe(*end.exit)) : Json()},
          {"exit_of_node", end.is_nodes_exit},
          {"after_s", end.after_s ? Json(*end.after_s) : Json()},
          {"line", end.line == 0 ? Json() : Json(end.line)},
          {"state", end.state ? Json::parse(encode_fact(*end.state)) : Json()}};
}

}  // namespace

std::vector<RankEnd> rank_ends(const PlannedJob& plan, const Attempt& attempt, const std::vector<Event>& events) {
  std::vector<RankEnd> ends(plan.world_size());
  const Fate started = attempt.ended() ? Fate::lost : Fate::running;
  std::optional<Time> first_bad;
  for (const Event& event : events) {
    if (const auto* start = std::get_if<ProcessStarted>(&event.fact)) {
      for (RankEnd& end : meant(ends, plan, event, start->rank)) end.fate = end.exit ? end.fate : started;
    } else if (const auto* exit = std::get_if<ProcessExited>(&event.fact)) {
      if (!first_bad && !exit->status.ok()) first_bad = event.time;
      for (RankEnd& end : meant(ends, plan, event, exit->rank)) take_exit(event, *exit, first_bad, end);
    } else if (const auto* state = std::get_if<RankState>(&event.fact)) {
      for (RankEnd& end : meant(ends, plan, event, state->rank)) end.state = *state;
    }
  }
  if (!attempt.diagnosis) return ends;
  for (const int rank : attempt.diagnosis->ranks) {
    for (RankEnd& end : meant(ends, plan, {}, rank)) end.fate = Fate::at_fault;
  }
  return ends;
}

std::string ranks_json(const PlannedJob& plan, const Attempt& attempt, const std::vector<Event>& events) {
  const std::vector<RankEnd> ends = rank_ends(plan, attempt, events);
  const std::vector<std::string>& hosts = attempt.placement.hosts;
  Json nodes = Json::array();
  for (int node = 0; node < plan.nodes; ++node) {
    Json ranks = Json::array();
    for (int rank = node * plan.gpus_per_node; rank < (node + 1) * plan.gpus_per_node; ++rank)
      ranks.push_back(json_of_rank(rank, ends[rank]));
    nodes.push_back(
        {{"node", node}, {"host", node < std::ssize(hosts) ? Json(hosts[node]) : Json()}, {"ranks", std::move(ranks)}});
  }
  return to_text(Json{{"nodes", std::move(nodes)}}) + "\n";
}

}  // namespace meshci::report
