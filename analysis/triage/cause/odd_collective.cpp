#include <map>

#include <fmt/core.h>

#include "analysis/triage/cause/stages.h"
#include "analysis/triage/rules/pattern.h"

namespace meshci::triage {
namespace {

// What a watchdog says that its rank was waiting in.
struct Collective {
  std::int64_t sequence = 0;
  std::string operation;
  std::string elements;  // It is empty if the ranks may differ in it, or the message does not give it.

  auto operator<=>(const Collective&) const = default;
};

std::optional<Collective> collective_in(const Clue& timeout) {
  static const Pattern work(R"(SeqNum=(\d{1,18}), OpType=_?(\w+?)(?:_BASE)?[,)](?: NumelIn=(\d+))?)");
  static const Pattern even("^(?:ALLREDUCE|ALLGATHER|REDUCE_SCATTER|BROADCAST|REDUCE)$");
  Collective found;
  if (!work.is_in(timeout.message, &found.sequence, &found.operation, &found.elements)) return std::nullopt;
  if (!even.is_in(found.operation)) found.elements.clear();
  return found;
}

std::string difference(const Collective& odd, const Collective& usual) {
  if (odd.sequence != usual.sequence)
    return fmt::format("was in collective {} while the others were in {}", odd.sequence, usual.sequence);
  if (odd.operation != usual.operation)
    return fmt::format("called {} where the others called {}", odd.operation, usual.operation);
  return fmt::format("gave it {} elements where the others gave {}", odd.elements, usual.elements);
}

}  // namespace

std::optional<Blame> odd_collective(const Episode& episode, const RankMap& rank_map) {
  std::map<int, const Clue*> first_reports;
  std::map<Collective, std::vector<int>> waiting;
  for (const Clue& clue : episode.clues) {
    const auto rank = clue.origin.rank || rank_map.is_pipeline() ? clue.origin.rank : clue.stated_rank;
    const auto collective = clue.is_timeout() && rank ? collective_in(clue) : std::nullopt;
    if (collective && first_reports.try_emplace(*rank, &clue).second) waiting[*collective].push_back(*rank);
  }
  if (waiting.size() != 2) return std::nullopt;
  const auto* odd = &*waiting.begin();
  const auto* usual = &*waiting.rbegin();
  if (odd->second.size() > usual->second.size()) std::swap(odd, usual);
  if (odd->second.size() > 1 || usual->second.size() < 2) return std::nullopt;
  // A sender and its receiver differ by design.
  const auto is_between_two = [](const Collective& one) { return one.operation == "SEND" || one.operation == "RECV"; };
  if (is_between_two(odd->first) || is_between_two(usual->first)) return std::nullopt;
  // A rank in another collective may be waiting, in another group, for one that has not reported.
  const bool have_all_reported = std::ssize(first_reports) >= rank_map.world_size();
  if (odd->first.sequence != usual->first.sequence && !have_all_reported) return std::nullopt;
  return Blame{odd->second, first_reports.at(odd->second.front()), difference(odd->first, usual->first)};
}

}  // namespace meshci::triage
