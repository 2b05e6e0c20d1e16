#include "analysis/triage/scan/rank_map.h"

#include <algorithm>

#include "analysis/triage/rules/pattern.h"

namespace meshci::triage {
namespace {

constexpr int kMostRanks = 1 << 17;

// One tool prints "node7" where another prints "node7.cluster.org".
std::string short_name(const std::string& host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string::npos;
  return is_address ? host : host.substr(0, host.find('.'));
}

// An inference engine, or Ray, starts ranks of its own just as torchrun does.
bool shows_launcher(std::string_view body) {
  const auto signs = {"torch/distributed/run.py", "torch/distributed/elastic", "torch.distributed.elastic",
                      "WorkerProc", "Started a local Ray"};
  return std::ranges::any_of(signs, [&](const char* sign) { return has(body, sign); });
}

template <class T>
bool agree(const std::optional<T>& one, const std::optional<T>& other) {
  return !one || !other || one == other;
}

}  // namespace

RankMap::RankMap(int nodes, int ranks_per_node, std::vector<std::string> hosts)
    : ranks_per_node_(ranks_per_node),
      given_hosts_(std::move(hosts)),
      world_size_(nodes * ranks_per_node),
      has_launcher_(ranks_per_node > 1) {}

void RankMap::add_line(const Unprefixed& line) {
  static const Pattern communicator(R"( rank (\d{1,6}) n[rR]anks (\d{1,6}) )");
  static const Pattern world(
      R"((?:(?:^|[^\w-]|dist_)(?:world[ _]size|WORLD_SIZE)['"]?(?: is| ?[:=]| \.+)? ?|MEMBER: \d+/|\b[Rr]ank \d+/)(\d{1,6})\b)");
  if (is_pipeline()) return;
  add_process(line.origin);
  const std::string_view body = line.body;
  if (!has_launcher_ && (line.worker_rank > 0 || shows_launcher(body))) note_launcher();
  int rank = 0;
  int size = 0;
  if (has(body, "anks ") && line.origin.pid && communicator.is_in(body, &rank, &size)) {
    // A process has a rank in each of its communicators, and its global one in the largest.
    if (size < world_size_ || size > kMostRanks || rank >= size) return;
    if (size > world_size_)
      std::erase_if(processes_, [&](const auto& entry) { return group_sizes_.contains(entry.first); });
    world_size_ = group_sizes_[rank] = size;
    Origin process = line.origin;
    process.rank = rank;
    add_process(process);
  } else if ((has(body, "orld") || has(body, "ORLD") || has(body, "ank ") || has(body, "MEMBER")) &&
             world.is_in(body, &size)) {
    if (size <= kMostRanks && size > highest_rank_) world_size_ = std::max(world_size_, size);
  }
}

void RankMap::add_process(const Origin& process) {
  if (is_pipeline() || process.rank >= kMostRanks || process.task >= kMostRanks) return;
  if (!process.host.empty() && hosts_.size() < kMostRanks) hosts_.insert(short_name(process.host));
  if (process.task) highest_task_ = std::max(highest_task_, *process.task);
  if (process.task && !process.host.empty()) task_hosts_[*process.task] = process.host;
  if (!process.rank) return;
  highest_rank_ = std::max(highest_rank_, *process.rank);
  if (world_size_ <= highest_rank_) world_size_ = 0;  // The size that the log stated was that of a subgroup.
  if (!agree(process.task, process.rank)) note_launcher();
  Origin& known = processes_[*process.rank];
  known = {process.rank, process.task ? process.task : known.task, process.local ? process.local : known.local,
           process.pid ? process.pid : known.pid, process.host.empty() ? known.host : process.host};
}

void RankMap::note_writers(const std::vector<Origin>& writers) {
  for (const Origin& writer : writers) {
    add_process(writer);
    if (writer.local) note_launcher();
  }
  const std::set<Origin> distinct(writers.begin(), writers.end());
  fewest_ranks_ = static_cast<int>(distinct.size() - distinct.count({}));
}

bool RankMap::tasks_are_ranks() const { return !has_launcher_ && (highest_task_ > 0 || world_size() <= 1); }

std::optional<int> RankMap::rank_by_match(const Origin& origin) const {
  const std::string host = short_name(host_of(origin).value_or(""));
  std::optional<int> found;
  for (const auto& [rank, known] : processes_) {
    if (!host.empty() && !known.host.empty() && host != short_name(known.host)) continue;
    if (!agree(origin.task, known.task) || !agree(origin.pid, known.pid)) continue;
    if (origin.pid && known.pid) return rank;
    if (!origin.local || origin.local != known.local) continue;
    if (found) return std::nullopt;
    found = rank;
  }
  return found;
}

std::optional<int> RankMap::rank_of(const Origin& origin) const {
  if (origin.rank || is_pipeline()) return origin.rank;
  if (const auto rank = origin.pid || origin.local ? rank_by_match(origin) : std::nullopt) return rank;
  if (origin.task && tasks_are_ranks()) return origin.task;
  constexpr int kUsualNode = 8;
  const bool is_one_node =
      hosts_.size() <= 1 && world_size() <= kUsualNode && (highest_task_ <= 0 || tasks_are_ranks());
  return is_one_node ? origin.local : std::nullopt;
}

std::optional<std::string> RankMap::host_of(int rank) const {
  if (is_pipeline()) return host_of(Origin{.task = rank / ranks_per_node_});
  const auto process = processes_.find(rank);
  if (process != processes_.end()) {
    if (auto host = host_of(process->second)) return host;
  }
  return tasks_are_ranks() ? host_of(Origin{.task = rank}) : std::nullopt;
}

std::optional<std::string> RankMap::host_of(const Origin& origin) const {
  if (is_pipeline()) {
    return origin.task && *origin.task < std::ssize(given_hosts_) ? std::optional(given_hosts_[*origin.task])
                                                                  : std::nullopt;
  }
  if (!origin.host.empty()) return origin.host;
  const auto found = origin.task ? task_hosts_.find(*origin.task) : task_hosts_.end();
  return found == task_hosts_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace meshci::triage
