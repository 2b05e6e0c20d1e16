#include "analysis/triage/flight/phrases.h"

#include <algorithm>

#include <fmt/format.h>

namespace meshci::triage::flight {

std::string ranks_phrase(std::vector<int> ranks) {
  constexpr std::size_t kMaxRuns = 8;
  std::ranges::sort(ranks);
  std::vector<std::string> runs;
  std::size_t end = 0;
  while (end < ranks.size() && runs.size() < kMaxRuns) {
    const int first = ranks[end++];
    while (end < ranks.size() && ranks[end] == ranks[end - 1] + 1) ++end;
    runs.push_back(first == ranks[end - 1] ? std::to_string(first) : fmt::format("{}-{}", first, ranks[end - 1]));
  }
  const std::string more = end < ranks.size() ? fmt::format(" and {} more", ranks.size() - end) : "";
  return fmt::format("{} {}{}", ranks.size() == 1 ? "rank" : "ranks", fmt::join(runs, ", "), more);
}

std::string call_phrase(const Operation& operation) {
  if (operation.point_to_point && operation.name == "coalesced") return "a batch of transfers";
  return operation.payload.text.empty() ? operation.name : operation.name + " of " + operation.payload.text;
}

std::string place_phrase(const Dump& dump, const Operation& operation) {
  const std::string& description = dump.groups.at(operation.group).description;
  const bool described = !description.empty() && description != "undefined";
  return fmt::format("#{} in group {}{}", operation.sequence, operation.group,
                     described ? " (" + description + ")" : "");
}

std::string site_phrase(const Operation& operation) {
  return operation.site.empty() ? "" : ", called at " + operation.site;
}

std::string operation_phrase(const Dump& dump, const Operation& operation) {
  return fmt::format("{}, {}{}", call_phrase(operation), place_phrase(dump, operation), site_phrase(operation));
}

std::string wait_phrase(const Dumps& dumps, const Wait& wait) {
  return fmt::format("{} {} in {}", ranks_phrase(wait.waiters), wait.waiters.size() == 1 ? "waits" : "wait",
                     operation_phrase(dumps.at(wait.waiters.front()), *wait.operation));
}

Evidence evidence_from(const Dump& dump, const std::string& text) { return {.text = dump.file + ": " + text}; }

Evidence evidence_of(const Dumps& dumps, const Wait& wait) {
  std::vector<int> blockers;
  blockers.reserve(wait.blockers.size());
  for (const auto& [rank, delay] : wait.blockers) blockers.push_back(rank);
  std::string text = wait_phrase(dumps, wait);
  if (!blockers.empty()) text += ", for " + ranks_phrase(blockers);
  if (wait.overtaken) text += ", which other ranks have finished";
  return evidence_from(dumps.at(wait.waiters.front()), text);
}

}  // namespace meshci::triage::flight
