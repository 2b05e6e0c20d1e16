#include <algorithm>
#include <map>
#include <set>

#include "common/core/text.h"
#include "scheduler/executors/slurm_text.h"

namespace meshci::executors {
namespace {

// A star marks a node that does not respond.
bool is_in_service(std::string_view state) {
  const auto begins = [&](std::string_view word) { return state.starts_with(word); };
  return !state.ends_with('*') && std::ranges::none_of(name_list("down", "drain", "fail", "future", "inval"), begins);
}

// A constraint with brackets or counts is not read, and then any node may do.
bool has_features(const NodeGroup& group, std::string_view constraint) {
  const bool has_choice = has(constraint, "|");
  const bool is_plain = constraint.find_first_of(has_choice ? "[(*&," : "[(*") == std::string_view::npos;
  if (!is_plain) return true;
  const auto is_there = [&](const std::string& feature) { return std::ranges::count(group.features, feature) > 0; };
  const std::vector<std::string> wanted = words_in(constraint, "|&,");
  return has_choice ? std::ranges::any_of(wanted, is_there) : std::ranges::all_of(wanted, is_there);
}

}  // namespace

std::vector<NodeGroup> parse_node_groups(std::string_view text) {
  std::vector<NodeGroup> groups;
  for (std::string_view line : split(text, '\n')) {
    if (!has(line, "|")) continue;
    NodeGroup& group = groups.emplace_back();
    group.hosts = expand_hosts(take_until(line, '|'));
    std::string_view partition = take_until(line, '|');
    group.partition = take_until(partition, '*');  // The default one has a star.
    group.is_in_service = is_in_service(take_until(line, '|'));
    group.features = words_in(take_until(line, '|'), ",");
    if (line != "none") group.reason = trimmed(line);
  }
  return groups;
}

std::vector<FaultyHost> out_of_service(const std::vector<std::string>& hosts, const std::vector<NodeGroup>& groups) {
  std::map<std::string_view, std::string_view> reasons;
  for (const NodeGroup& group : groups) {
    if (group.is_in_service) continue;
    for (const std::string& host : group.hosts) reasons[host] = group.reason;
  }
  std::vector<FaultyHost> faulty;
  for (const std::string& host : hosts) {
    if (reasons.contains(host)) faulty.push_back({host, std::string(reasons[host])});
  }
  return faulty;
}

int nodes_open_to(const JobRow& job, const std::vector<NodeGroup>& groups) {
  const std::vector<std::string> listed = expand_hosts(job.excluded_nodes);
  const std::set<std::string> excluded(listed.begin(), listed.end());
  std::optional<int> most;
  for (const std::string& partition : words_in(job.partitions, ",")) {
    std::optional<int> open;
    for (const NodeGroup& group : groups) {
      if (group.partition != partition) continue;
      open = open.value_or(0);
      if (!group.is_in_service || !has_features(group, job.constraint)) continue;
      for (const std::string& host : group.hosts) *open += excluded.contains(host) ? 0 : 1;
    }
    most = std::max(most.value_or(0), open.value_or(kMaxNodes));  // A site can hide its nodes from users.
  }
  return most.value_or(kMaxNodes);
}

}  // namespace meshci::executors
