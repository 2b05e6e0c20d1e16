#include "analysis/triage/cause/blame.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "analysis/triage/cause/root_cause.h"
#include "analysis/triage/summary/signature.h"

namespace meshci::triage {
namespace {

using Ranks = std::set<int>;

class Blamer {
 public:
  Blamer(const Episode& episode, const Roster& roster) : clues_(episode.clues), roster_(roster) {
    for (const Clue& clue : clues_) {
      const bool speaks =
          clue.role == Role::cause || clue.role == Role::symptom || (clue.role == Role::vague && !clue.is_mute());
      if (speaks && clue.origin.rank) spoke_.insert(*clue.origin.rank);
      if (clue.role == Role::symptom && !clue.origin.rank && clue.fatal) has_nameless_victim_ = true;
    }
  }

  // Ranks that fail alike at the same moment are at fault together.
  Blame for_failure(const Clue& root) const {
    if (!root.blamed.empty() || (root.rule != nullptr && root.rule->speaks_for_all))
      return {within_world(root.blamed), &root};
    const std::string likeness = generalised(root.message);
    Ranks ranks;
    const Clue* shown = &root;
    for (const Clue& clue : clues_) {
      const bool is_like =
          &clue == &root || (clue.role == root.role && clue.rule == root.rule && clue.category == root.category &&
                             (is_generic(root) || generalised(clue.message) == likeness));
      const auto rank = rank_of(clue);
      if (!is_like || !rank || (roster_.is_given() && !is_same_moment(root, clue, true))) continue;
      if (ranks.empty() || *rank < *ranks.begin()) shown = clue.fatal || !root.fatal ? &clue : shown;
      ranks.insert(*rank);
    }
    if (ranks.empty()) ranks = ranks_by_exit(root);
    return {{ranks.begin(), ranks.end()}, shown};
  }

  Blame for_exit(const Clue& root) const {
    Ranks ranks;
    for (const Clue& clue : clues_) {
      const bool is_like = clue.is_failed_exit() && clue.fatal_signal() == root.fatal_signal() &&
                           (root.fatal_signal() != 0 || clue.exit.code == root.exit.code);
      if (is_like && clue.origin.rank && (!roster_.is_given() || is_same_moment(root, clue, true)))
        ranks.insert(*clue.origin.rank);
    }
    // Victims can exit with the same code as their cause, so that is a likeness only if no rank differs.
    if (root.fatal_signal() == 0 && std::ssize(ranks) < roster_.world_size() && root.origin.rank)
      ranks = {*root.origin.rank};
    return {{ranks.begin(), ranks.end()}, &root};
  }

  // Slurm and the kernel do not say whom they killed. The exits do.
  Blame for_oom_kill(const Clue& root) const {
    Ranks ranks;
    for (const Clue& clue : clues_) {
      const bool is_killed = (clue.is_failed_exit() && clue.fatal_signal() == SIGKILL) ||
                             (clue.rule != nullptr && clue.rule->tells_of_sigkill);
      if (is_killed && clue.origin.rank) ranks.insert(*clue.origin.rank);
    }
    for (const Clue& clue : clues_) {
      if (!ranks.empty() || clue.category != Category::host_oom || clue.blamed.empty()) continue;
      for (const int task : clue.blamed) {
        if (const auto rank = roster_.rank_of({.task = task})) ranks.insert(*rank);
      }
    }
    return {{ranks.begin(), ranks.end()}, &root};
  }

  // The ranks that complained neither of a timeout nor of a lost peer, if they are few enough to mean something.
  std::vector<int> ranks_that_did_not_report() const {
    const auto is_report = [](const Clue& clue) { return clue.role == Role::symptom; };
    const bool has_prefixes =
        std::ranges::any_of(clues_, [&](const Clue& clue) { return is_report(clue) && clue.origin.rank; });
    Ranks reported;
    for (const Clue& clue : clues_) {
      if (!is_report(clue)) continue;
      // A message's own "[Rank 3]" can be a rank in any group, so it counts only where nothing better does.
      if (const auto rank = has_prefixes ? clue.origin.rank : clue.stated_rank) {
        reported.insert(*rank);
      } else if (clue.has_traceback()) {
        const Ranks failed = silent_exits(clue);
        if (failed.empty() && !has_prefixes && reported.empty()) return {};  // It could be any of them.
        reported.insert(failed.begin(), failed.end());
      }
    }
    // A rank that aborted was ended by its own watchdog, whether or not its message has reached this log.
    for (const Clue& clue : clues_) {
      if (clue.is_failed_exit() && clue.fatal_signal() == SIGABRT && clue.origin.rank)
        reported.insert(*clue.origin.rank);
    }
    if (std::vector<int> silent = few_besides(reported); !silent.empty()) return silent;
    // The rank that came late finds its peers gone, or is told to abort. But its own watchdog had nothing to wait for.
    Ranks watchdogs;
    for (const Clue& clue : clues_) {
      if (clue.is_timeout() && !clue.has_traceback() && clue.origin.rank) watchdogs.insert(*clue.origin.rank);
    }
    const std::vector<int> late = few_besides(watchdogs);
    return late.size() == 1 ? late : std::vector<int>();
  }

  // Where several lose a connection at once, none is known to have broken it.
  Blame for_lost_peer(const Clue& root) const {
    Ranks ranks;
    for (const Clue& clue : clues_) {
      if (clue.role != Role::symptom || !is_same_moment(root, clue, roster_.is_given())) continue;
      if (const auto rank = rank_of(clue)) ranks.insert(*rank);
    }
    if (ranks.empty()) ranks = silent_exits(root);
    return {ranks.size() == 1 ? std::vector{*ranks.begin()} : std::vector<int>(), &root};
  }

  std::vector<int> within_world(std::vector<int> ranks) const {
    if (roster_.is_given()) std::erase_if(ranks, [&](int rank) { return rank >= roster_.world_size(); });
    return ranks;
  }

 private:
  std::vector<int> few_besides(const Ranks& reported) const {
    std::vector<int> others;
    const int world = std::max(roster_.world_size(), reported.empty() ? 0 : *reported.rbegin() + 1);
    for (int rank = 0; rank < world; ++rank) {
      if (!reported.contains(rank)) others.push_back(rank);
    }
    // One rank's own log file says nothing of the others.
    const bool is_one_of_two = world == 2 && others.size() == 1 && roster_.knows_of(others.front());
    return others.size() < reported.size() || is_one_of_two ? others : std::vector<int>();
  }

  std::optional<int> rank_of(const Clue& clue) const {
    return clue.origin.rank || roster_.is_given() ? clue.origin.rank : clue.stated_rank;
  }

  // The ranks, under the launcher of a clue's node, that failed and have no clue of their own.
  Ranks silent_exits(const Clue& clue, int signal = 0) const {
    Ranks ranks;
    for (const Clue& exit : clues_) {
      const bool is_same_node = !clue.origin.task || !exit.origin.task || clue.origin.task == exit.origin.task;
      if (!exit.is_failed_exit() || !exit.origin.rank || spoke_.contains(*exit.origin.rank) || !is_same_node) continue;
      if (signal == 0 ? exit.fatal_signal() != SIGKILL : exit.fatal_signal() == signal) ranks.insert(*exit.origin.rank);
    }
    return ranks;
  }

  Ranks ranks_by_exit(const Clue& root) const {
    if (root.category == Category::crash) {
      for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
        if (Ranks ranks = silent_exits(root, signal); !ranks.empty()) return ranks;
      }
    }
    // torch.multiprocessing names the process before its traceback.
    for (const Clue& clue : clues_) {
      if (clue.is_mute() && clue.stated_rank && clue.rule != nullptr) {
        if (const auto rank = roster_.rank_of({.local = clue.stated_rank})) return {*rank};
      }
    }
    Ranks ranks = silent_exits(root);
    if (ranks.size() == 1 || (!ranks.empty() && !has_nameless_victim_)) return ranks;
    // Some victims say whom they lost.
    const auto accuser = std::ranges::find_if(
        clues_, [](const Clue& clue) { return clue.role == Role::symptom && !clue.blamed.empty(); });
    return accuser == clues_.end() ? Ranks() : Ranks(accuser->blamed.begin(), accuser->blamed.end());
  }

  const std::vector<Clue>& clues_;
  const Roster& roster_;
  Ranks spoke_;
  bool has_nameless_victim_ = false;
};

}  // namespace

Blame blame_for(const Clue& root, const Episode& episode, const Roster& roster) {
  const Blamer inquiry(episode, roster);
  if (root.is_timeout()) {
    for (const Clue& clue : episode.clues) {
      if (clue.is_timeout() && !clue.blamed.empty()) return {inquiry.within_world(clue.blamed), &clue};
    }
    return {inquiry.ranks_that_did_not_report(), &root};
  }
  if (root.role == Role::symptom) return inquiry.for_lost_peer(root);
  if (root.role == Role::exit) return root.stopped ? Blame{{}, &root} : inquiry.for_exit(root);
  if (root.role == Role::verdict && root.category == Category::host_oom) return inquiry.for_oom_kill(root);
  if (root.role == Role::verdict || root.role == Role::teardown)
    return {root.rule == nullptr ? root.blamed : std::vector<int>(), &root};
  return inquiry.for_failure(root);
}

std::vector<int> ranks_that_left(const Clue& lost_peer, const Episode& episode, const Roster& roster) {
  const std::vector<int> silent = Blamer(episode, roster).ranks_that_did_not_report();
  std::vector<int> left;
  for (const Clue& exit : episode.clues) {
    const bool is_clean = exit.role == Role::exit && exit.exit.ok() && !exit.stopped && exit.origin.rank;
    if (is_clean && is_same_moment(lost_peer, exit, true) && std::ranges::binary_search(silent, *exit.origin.rank)) {
      left.push_back(*exit.origin.rank);
    }
  }
  std::ranges::sort(left);
  return left;
}

}  // namespace meshci::triage
