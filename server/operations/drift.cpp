#include "server/operations/drift.h"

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

std::optional<SelectionReason> Drift::until(const std::optional<std::string>& newer, const JobRecord& record) {
  const std::string commit = record.commit.substr(0, 8);
  const TreeChanges* since = between(record.commit, newer);
  if (since == nullptr)
    return SelectionReason{.message = fmt::format("the job's record is of {}, which could not be compared", commit)};
  const changes::Change* change = since->first_to_reach(*record.code);
  if (change == nullptr) return std::nullopt;
  return SelectionReason{
      .file = change->path,
      .message = fmt::format("{} has changed since the job's record of {}, so the job may now run other code",
                             change->path, commit)};
}

std::optional<SelectionReason> Drift::at_base(const JobRecord& record) {
  return record.commit == change_.older ? std::nullopt : until(change_.older, record);
}

std::optional<SelectionReason> Drift::with_change(const JobRecord& record) {
  if (record.commit == change_.older) return std::nullopt;
  if (auto reason = at_base(record)) return reason;
  return between(record.commit, change_.older)->changes.empty() ? std::nullopt : until(change_.newer, record);
}

}  // namespace meshci::operations
