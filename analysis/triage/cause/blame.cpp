#include <algorithm>
#include <csignal>
#include <set>

#include "analysis/triage/cause/stages.h"
#include "analysis/triage/rules/pattern.h"
#include "analysis/triage/summary/summary.h"

namespace meshci::triage {
namespace {

using Ranks = std::set<int>;

constexpr std::int64_t kLinesBeforeList = 3;

bool names_ranks(const Clue& clue) { return clue.lacks_detail() && !clue.blamed.empty(); }

// Returns whether the ranks that a message names are numbered within some group other than the whole job.
bool is_of_subgroup(const Clue& clue) {
  static const Pattern given_group(R"(monitored_barrier\((?:.*\bgroup ?=|[\w.]*(?:group|pg)\w*[,()]))");
  // A job on NCCL needs a second group of all its ranks for this barrier, since only Gloo has it.
  static const Pattern whole_job("(?i)gloo|world|global|default|group ?= ?None");
  if (clue.blamed.empty()) return false;
  if (clue.origin.rank && clue.stated_rank && clue.origin.rank != clue.stated_rank) return true;
  return clue.frame && given_group.is_in(clue.frame->source) && !whole_job.is_in(clue.frame->source);
}

class RankFinder {
 public:
  RankFinder(const Episode& episode, const RankMap& rank_map) : clues_(episode.clues), rank_map_(rank_map) {
    for (const Clue& clue : clues_) {
      const bool gives_reason =
          clue.role == Role::cause || clue.role == Role::symptom || (clue.role == Role::vague && !clue.lacks_detail());
      if (gives_reason && clue.origin.rank) explained_ranks_.insert(*clue.origin.rank);
      if (clue.role == Role::symptom && !clue.origin.rank && clue.fatal) has_unranked_symptom_ = true;
    }
  }

  // Ranks that fail alike at the same moment are at fault together.
  Blame for_failure(const Clue& root) const {
    // Of several wrappers, one that names a process says the most.
    const auto naming = std::ranges::find_if(clues_, names_ranks);
    if (root.lacks_detail() && naming != clues_.end()) return {named_in_passing(*naming), &*naming};
    if (!root.blamed.empty() || root.speaks_for_all()) return {named_in_passing(root), &root};
    const std::string general_message = generalised(root.message);
    Ranks ranks;
    const Clue* shown = &root;
    for (const Clue& clue : clues_) {
      const bool is_like =
          &clue == &root || (clue.role == root.role && clue.rule == root.rule && clue.category == root.category &&
                             (is_generic(root) || generalised(clue.message) == general_message));
      const auto rank = rank_of(clue);
      if (!is_like || !rank || (rank_map_.is_pipeline() && !is_same_moment(root, clue, true))) continue;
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
      if (is_like && clue.origin.rank && (!rank_map_.is_pipeline() || is_same_moment(root, clue, true)))
        ranks.insert(*clue.origin.rank);
    }
    // Other ranks often exit with the same code as the one at fault. So the code blames several ranks only if all have
    // it.
    if (root.fatal_signal() == 0 && std::ssize(ranks) < rank_map_.world_size() && root.origin.rank)
      ranks = {*root.origin.rank};
    return {{ranks.begin(), ranks.end()}, &root};
  }

  // Slurm and the kernel do not say which rank they killed, so the ranks are taken from the exits.
  Blame for_oom_kill(const Clue& root) const {
    Ranks ranks;
    for (const Clue& clue : clues_) {
      const bool is_killed = (clue.is_failed_exit() && clue.fatal_signal() == SIGKILL) || clue.tells_of_sigkill();
      if (is_killed && clue.origin.rank) ranks.insert(*clue.origin.rank);
    }
    for (const Clue& clue : clues_) {
      if (!ranks.empty() || clue.category != Category::host_oom || clue.blamed.empty()) continue;
      for (const int task : clue.blamed) {
        if (const auto rank = rank_map_.rank_of({.task = task})) ranks.insert(*rank);
      }
    }
    return {{ranks.begin(), ranks.end()}, &root};
  }

  Blame for_timeout(const Clue& root) const {
    if (!root.is_collective_timeout()) return {named_in_passing(root), &root};
    if (std::ranges::none_of(clues_, [](const Clue& clue) { return clue.is_timeout() && is_of_subgroup(clue); })) {
      for (const Clue& clue : clues_) {
        if (clue.is_timeout() && !clue.blamed.empty()) return {within_world(clue.blamed), &clue};
      }
    }
    return {ranks_that_did_not_report(), &root};
  }

  // Returns the ranks that reported neither a timeout nor a lost peer, if they are few enough to be suspects.
  std::vector<int> ranks_that_did_not_report() const {
    const auto is_report = [](const Clue& clue) { return clue.role == Role::symptom; };
    const bool has_prefixes =
        std::ranges::any_of(clues_, [&](const Clue& clue) { return is_report(clue) && clue.origin.rank; });
    Ranks reported;
    for (const Clue& clue : clues_) {
      if (!is_report(clue)) continue;
      // The "[Rank 3]" inside a message may be a rank in any group, so it is used only if the lines have no rank
      // prefixes.
      if (const auto rank = has_prefixes ? clue.origin.rank : clue.stated_rank) {
        reported.insert(*rank);
      } else if (clue.has_traceback()) {
        const Ranks failed = silent_exits(clue);
        if (failed.empty() && !has_prefixes && reported.empty()) return {};  // The traceback could be any rank's.
        reported.insert(failed.begin(), failed.end());
      }
    }
    // A rank that aborted was ended by its own watchdog, whether or not its message has reached this log.
    for (const Clue& clue : clues_) {
      if (clue.is_failed_exit() && clue.fatal_signal() == SIGABRT && clue.origin.rank)
        reported.insert(*clue.origin.rank);
    }
    if (std::vector<int> silent = unreported_if_few(reported); !silent.empty()) return silent;
    // A rank that arrives late also complains, since its peers are gone or it is told to abort. But its own watchdog
    // does not fire, so look for the one rank without a watchdog message.
    Ranks watchdogs;
    for (const Clue& clue : clues_) {
      if (clue.is_timeout() && !clue.has_traceback() && clue.origin.rank) watchdogs.insert(*clue.origin.rank);
    }
    const std::vector<int> late = unreported_if_few(watchdogs);
    return late.size() == 1 ? late : std::vector<int>();
  }

  // Blames a rank only if it alone lost a connection. If several did at once, none is known to have broken it.
  Blame for_lost_peer(const Clue& root) const {
    Ranks ranks;
    for (const Clue& clue : clues_) {
      if (clue.role != Role::symptom || !is_same_moment(root, clue, rank_map_.is_pipeline())) continue;
      if (const auto rank = rank_of(clue)) ranks.insert(*rank);
    }
    if (ranks.empty()) ranks = silent_exits(root);
    return {ranks.size() == 1 ? std::vector{*ranks.begin()} : std::vector<int>(), &root};
  }

 private:
  // A message can list its ranks on the lines that follow it, each of which is then a clue of its own.
  std::vector<int> named_in_passing(const Clue& root) const {
    Ranks ranks(root.blamed.begin(), root.blamed.end());
    for (const Clue& clue : clues_) {
      if (names_ranks(clue) && &clue > &root && lines_between(root, clue) <= kLinesBeforeList)
        ranks.insert(clue.blamed.begin(), clue.blamed.end());
    }
    return within_world({ranks.begin(), ranks.end()});
  }

  std::vector<int> within_world(std::vector<int> ranks) const {
    if (rank_map_.is_pipeline()) std::erase_if(ranks, [&](int rank) { return rank >= rank_map_.world_size(); });
    return ranks;
  }

  std::vector<int> unreported_if_few(const Ranks& reported) const {
    std::vector<int> others;
    const int world = std::max(rank_map_.world_size(), reported.empty() ? 0 : *reported.rbegin() + 1);
    for (int rank = 0; rank < world; ++rank) {
      if (!reported.contains(rank)) others.push_back(rank);
    }
    // A rank that the log never mentions is not blamed, since this may be just the other rank's log file.
    const bool is_one_of_two = world == 2 && others.size() == 1 && rank_map_.knows_of(others.front());
    return others.size() < reported.size() || is_one_of_two ? others : std::vector<int>();
  }

  std::optional<int> rank_of(const Clue& clue) const {
    return clue.origin.rank || rank_map_.is_pipeline() ? clue.origin.rank : clue.stated_rank;
  }

  // Returns the ranks on the clue's node that failed without printing a reason.
  Ranks silent_exits(const Clue& clue, int signal = 0) const {
    Ranks ranks;
    for (const Clue& exit : clues_) {
      const bool is_same_node = !clue.origin.task || !exit.origin.task || clue.origin.task == exit.origin.task;
      if (!exit.is_failed_exit() || !exit.origin.rank || explained_ranks_.contains(*exit.origin.rank) || !is_same_node)
        continue;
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
      if (clue.lacks_detail() && clue.stated_rank && clue.rule != nullptr) {
        if (const auto rank = rank_map_.rank_of({.local = clue.stated_rank})) return {*rank};
      }
    }
    Ranks ranks = silent_exits(root);
    if (ranks.size() == 1 || (!ranks.empty() && !has_unranked_symptom_)) return ranks;
    // Some messages about a lost peer or a dead worker name it.
    const auto naming = std::ranges::find_if(clues_, [](const Clue& clue) {
      return names_ranks(clue) || (clue.role == Role::symptom && !clue.blamed.empty() && !is_of_subgroup(clue));
    });
    if (naming != clues_.end()) return {naming->blamed.begin(), naming->blamed.end()};
    const auto rank = rank_map_.is_pipeline() || root.role != Role::cause ? std::nullopt : rank_by_elimination(root);
    return rank ? Ranks{*rank} : Ranks();
  }

  // An error with no prefix is that of the one rank which the others then waited for, or of the GPU that it names.
  std::optional<int> rank_by_elimination(const Clue& root) const {
    static const Pattern device(R"(out of memory.*\bGPU (\d{1,2})\b)");
    Ranks waited;
    for (const Clue& clue : clues_) {
      if (const auto rank = rank_of(clue); rank && clue.role == Role::symptom) waited.insert(*rank);
    }
    int gpu = 0;
    const bool names_gpu = device.is_in(root.message, &gpu);
    const std::vector<int> silent = ranks_that_did_not_report();
    if (silent.size() == 1) return gpu == 0 || gpu == silent.front() ? std::optional(silent.front()) : std::nullopt;
    if (!names_gpu || waited.contains(gpu)) return std::nullopt;
    // A rank that can see only its own GPU calls it 0, and a lone process may use several.
    const bool is_own =
        gpu == 0 ? !waited.empty() && std::ssize(waited) == std::max(*waited.rbegin(), rank_map_.world_size() - 1)
                 : !waited.empty() || gpu < rank_map_.world_size();
    return is_own ? rank_map_.rank_of({.local = gpu}) : std::nullopt;
  }

  const std::vector<Clue>& clues_;
  const RankMap& rank_map_;
  Ranks explained_ranks_;
  bool has_unranked_symptom_ = false;
};

}  // namespace

Blame blame_for(const Clue& root, const Episode& episode, const RankMap& rank_map) {
  const RankFinder finder(episode, rank_map);
  if (root.is_timeout()) return odd_collective(episode, rank_map).value_or(finder.for_timeout(root));
  if (root.role == Role::waiting) return {{}, &root};
  if (root.role == Role::symptom && !root.speaks_for_all()) return finder.for_lost_peer(root);
  if (root.role == Role::exit) return root.stopped ? Blame{{}, &root} : finder.for_exit(root);
  if (root.is_external(Category::host_oom)) return finder.for_oom_kill(root);
  if (root.role == Role::external || root.role == Role::teardown)
    return {root.rule == nullptr ? root.blamed : std::vector<int>(), &root};
  return finder.for_failure(root);
}

std::vector<int> ranks_that_left(const Clue& lost_peer, const Episode& episode, const RankMap& rank_map) {
  const std::vector<int> silent = RankFinder(episode, rank_map).ranks_that_did_not_report();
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
