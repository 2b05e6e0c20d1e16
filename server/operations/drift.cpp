#include "server/operations/drift.h"

#include <algorithm>

#include <fmt/core.h>

namespace meshci::operations {

const TreeChanges* Drift::between(const std::string& older, const std::optional<std::string>& newer) {
  constexpr std::size_t kMostComparisons = 64;
  const auto [entry, is_new] = known_.try_emplace({older, newer});
  if (is_new && known_.size() <= kMostComparisons) {
    Comparison comparison = change_;
    comparison.older = older;
    comparison.newer = newer;
    if (auto found = changes_between(comparison)) entry->second = std::move(*found);
  }
  return entry->second ? &*entry->second : nullptr;
}

std::optional<SelectionReason> Drift::until(const std::optional<std::string>& newer, const JobRecord& record,
                                            const SetUp& set_up) {
  const std::string commit = record.commit.substr(0, 8);
  const TreeChanges* since = between(record.commit, newer);
  if (since == nullptr)
    return SelectionReason{.message = fmt::format("the job's record is of {}, which could not be compared", commit)};
  const auto change = std::ranges::find_if(since->changes, [&](const changes::Change& one) {
    return since->reach_of(one, *record.code).has_value() || set_up.names(one.path);
  });
  if (change == since->changes.end()) return std::nullopt;
  return SelectionReason{
      .file = change->path,
      .message = fmt::format("{} has changed since the job's record of {}, so the job may now run other code",
                             change->path, commit)};
}

std::optional<SelectionReason> Drift::at_base(const JobRecord& record, const SetUp& set_up) {
  return record.commit == change_.older ? std::nullopt : until(change_.older, record, set_up);
}

std::optional<SelectionReason> Drift::with_change(const JobRecord& record, const SetUp& set_up) {
  if (record.commit == change_.older) return std::nullopt;
  if (auto reason = at_base(record, set_up)) return reason;
  return between(record.commit, change_.older)->changes.empty() ? std::nullopt : until(change_.newer, record, set_up);
}

}  // namespace meshci::operations
