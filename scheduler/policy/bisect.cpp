#include "scheduler/policy/bisect.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <numeric>

namespace meshci::policy {
namespace {

using Set = std::bitset<kMostCandidates>;

constexpr int kSkipsBeforeRecheck = 3;

// Each candidate's ancestors, which include the candidate itself.
std::vector<Set> ancestry_of(const Parents& parents) {
  std::vector<Set> ancestors(parents.size());
  for (std::size_t index = 0; index < parents.size(); ++index) {
    ancestors[index].set(index);
    for (const std::size_t parent : parents[index]) ancestors[index] |= ancestors.at(parent);
  }
  return ancestors;
}

// The ancestors of every candidate in `among` that lacks the change. None of them can have brought it.
Set cleared_by(const Set& among, const std::vector<Set>& ancestors, const std::vector<CommitVerdict>& verdicts) {
  Set cleared;
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    if (among[index] && verdicts[index] == verdicts.front()) cleared |= ancestors[index];
  }
  return cleared;
}

// The candidates in `among` that can have brought the change: the uncleared ancestors of the earliest one that has it.
Set suspects_among(const Set& among, const std::vector<Set>& ancestors, const std::vector<CommitVerdict>& verdicts) {
  const Set open = among & ~cleared_by(among, ancestors, verdicts);
  Set fewest = open;
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    if (!open[index] || verdicts[index] != verdicts.back()) continue;
    if (const Set own = ancestors[index] & open; own.count() < fewest.count()) fewest = own;
  }
  return fewest;
}

struct Suspects {
  Set set;
  std::set<std::size_t> untested_forks;
};

// A branch that forked before the older end need not be like that end: it may lack the bug that is being fixed, or have
// an older one. So it is searched only once its merge is the culprit, and the commit at which it forked has been tried.
Suspects suspects_of(const Parents& parents, const std::vector<Set>& ancestors,
                     const std::vector<CommitVerdict>& verdicts) {
  Set descendants;
  for (std::size_t index = 0; index < parents.size(); ++index) descendants[index] = ancestors[index][0];
  Suspects suspects{suspects_among(descendants, ancestors, verdicts)};
  if (suspects.set.count() != 1) return suspects;
  std::size_t merge = 0;
  while (!suspects.set[merge]) ++merge;
  Set side = ancestors[merge] & ~descendants & ~cleared_by(descendants, ancestors, verdicts);
  for (std::size_t index = 0; index < merge; ++index) side[index] = side[index] && !parents[index].empty();
  for (std::size_t index = 0; index < merge; ++index) {
    for (const std::size_t fork : parents[index]) {
      if (!side[index] || side[fork] || verdicts[fork] == verdicts.front()) continue;
      if (verdicts[fork] != CommitVerdict::untested) return {suspects.set};
      suspects.untested_forks.insert(fork);
    }
  }
  if (suspects.untested_forks.empty()) suspects.set = suspects_among(side | suspects.set, ancestors, verdicts);
  return suspects;
}

// The likely candidates together weigh about four times as much as the others, so that it takes only two or three
// halvings of the weight to get past them if they are innocent.
class Weights {
 public:
  Weights(std::size_t candidates, const std::set<std::size_t>& likely)
      : extra_(likely.empty() ? 0 : 4 * (candidates - likely.size()) / likely.size()) {
    for (const std::size_t index : likely) likely_.set(index);
  }

  std::size_t of(const Set& set) const { return set.count() + (extra_ == 0 ? 0 : extra_ * (set & likely_).count()); }

 private:
  std::size_t extra_;
  Set likely_;
};

// Puts the suspects on a line, each at the weight of the suspects among its ancestors. Candidates that are running or
// were skipped are marks on that line.
class SuspectLine {
 public:
  SuspectLine(std::size_t length, std::size_t slots) : slots_(slots), marks_{{0, false}, {length, false}} {}

  struct Choice {
    std::size_t place = 0;
    std::size_t index = 0;
    bool is_likely = false;
  };

  void add_choice(Choice choice) { choices_.push_back(choice); }
  void add_mark(std::size_t place, bool is_skipped) { marks_.emplace(place, is_skipped); }
  bool has_choice() const { return !choices_.empty(); }

  // Takes the choice that is furthest from any mark, from the likely ones while there are some. One between two skipped
  // candidates will probably be skipped too.
  std::size_t take() {
    const auto worth = [&](const Choice& choice) {
      const auto above = marks_.lower_bound(choice.place);
      const auto below = std::prev(above);
      const auto low = static_cast<double>(choice.place - below->first);
      const auto high = static_cast<double>(above->first - choice.place);
      // Two runs at once do best at a third and two thirds.
      const double distance = marks_.size() == 2 && slots_ == 2 ? std::min(2 * low, high) : std::min(low, high);
      return std::pair(choice.is_likely, above->second && below->second ? distance / 8 : distance);
    };
    const auto best = std::ranges::max_element(choices_, {}, worth);
    const Choice taken = *best;
    choices_.erase(best);
    add_mark(taken.place, false);
    return taken.index;
  }

 private:
  std::size_t slots_;
  std::map<std::size_t, bool> marks_;
  std::vector<Choice> choices_;
};

// The candidates to run again before these suspects are named.
std::set<std::size_t> repeats_needed(const Parents& parents, const Judgement& judgement,
                                     const std::vector<std::size_t>& suspects) {
  if (!judgement.is_older_end_current) return {0};
  std::set<std::size_t> repeats(suspects.begin(), suspects.end());
  for (const std::size_t index : suspects) repeats.insert(parents[index].begin(), parents[index].end());
  std::erase_if(repeats, [&](std::size_t index) { return !judgement.unsure.contains(index); });
  return repeats;
}

// The candidates whose runs cleared the suspects' parents: each parent itself, or else the first that descends from it.
std::set<std::size_t> clearing_candidates(const Parents& parents, const std::vector<Set>& ancestors,
                                          const std::vector<CommitVerdict>& verdicts,
                                          const std::vector<std::size_t>& suspects) {
  std::set<std::size_t> clearing;
  for (const std::size_t suspect : suspects) {
    for (const std::size_t parent : parents[suspect]) {
      std::size_t descendant = parent;
      while (descendant < verdicts.size() &&
             (!ancestors[descendant][parent] || verdicts[descendant] != verdicts.front()))
        ++descendant;
      if (descendant < verdicts.size() && !ancestors[descendant][suspect]) clearing.insert(descendant);
    }
  }
  return clearing;
}

// For suspects that no other candidate can narrow down.
Search conclude(std::vector<std::size_t> suspects, const Confirmation& confirmation,
                const std::set<std::size_t>& running, std::size_t slots) {
  if (confirmation.is_given_up)
    return {.status = BisectionStatus::inconclusive, .to_stop = {running.begin(), running.end()}};
  Search next{.suspects = std::move(suspects)};
  if (confirmation.to_repeat.empty()) {
    next.status = next.suspects.size() == 1 ? BisectionStatus::found : BisectionStatus::ambiguous;
  }
  std::ranges::copy_if(running, std::back_inserter(next.to_stop),
                       [&](std::size_t index) { return std::ranges::count(confirmation.to_repeat, index) == 0; });
  for (const std::size_t index : confirmation.to_repeat) {
    if (!running.contains(index) && running.size() - next.to_stop.size() + next.to_start.size() < slots)
      next.to_start.push_back(index);
  }
  return next;
}

Search try_ends(const std::vector<CommitVerdict>& verdicts, bool finds_fix, const std::set<std::size_t>& running,
                std::size_t slots) {
  const std::size_t last = verdicts.size() - 1;
  Search next{.suspects = std::vector<std::size_t>(last)};
  std::iota(next.suspects.begin(), next.suspects.end(), 1);
  // The bad end first, since it shows what to look for.
  for (const auto& [end, wanted] :
       {std::pair(finds_fix ? 0 : last, CommitVerdict::bad), std::pair(finds_fix ? last : 0, CommitVerdict::good)}) {
    const bool awaits_the_other = wanted == CommitVerdict::good && verdicts[last - end] == CommitVerdict::untested;
    if (verdicts[end] == CommitVerdict::untested) {
      if (!running.contains(end) && running.size() + next.to_start.size() < slots) next.to_start.push_back(end);
    } else if (verdicts[end] != wanted && !awaits_the_other) {
      return {.status = BisectionStatus::inconclusive, .to_stop = {running.begin(), running.end()}};
    }
  }
  return next;
}

}  // namespace

Search search(const Parents& parents, const Judgement& judgement, bool finds_fix, const std::set<std::size_t>& running,
              int parallel, const std::set<std::size_t>& likely) {
  const std::vector<CommitVerdict>& verdicts = judgement.verdicts;
  const auto slots = static_cast<std::size_t>(parallel);
  const auto ends = finds_fix ? std::pair(CommitVerdict::bad, CommitVerdict::good)
                              : std::pair(CommitVerdict::good, CommitVerdict::bad);
  if (std::pair(verdicts.front(), verdicts.back()) != ends) return try_ends(verdicts, finds_fix, running, slots);

  const std::vector<Set> ancestors = ancestry_of(parents);
  const auto [suspects, forks] = suspects_of(parents, ancestors, verdicts);
  Search next;
  const Weights weights(parents.size(), likely);
  SuspectLine line(weights.of(suspects), slots);
  std::size_t busy = 0;
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    if (!suspects[index]) continue;
    next.suspects.push_back(index);
    const std::size_t place = weights.of(ancestors[index] & suspects);
    const bool is_running = running.contains(index) && verdicts[index] == CommitVerdict::untested;
    busy += is_running ? 1 : 0;
    if (is_running || verdicts[index] == CommitVerdict::skipped) line.add_mark(place, !is_running);
    if (!is_running && verdicts[index] == CommitVerdict::untested)
      line.add_choice({place, index, likely.contains(index)});
  }
  const bool is_narrowed = busy == 0 && !line.has_choice();
  // Skip after skip may mean that nothing works here any more, and the older end shows whether that is so.
  const bool skips_too_often =
      !judgement.is_older_end_current && std::ranges::count(verdicts, CommitVerdict::skipped) >= kSkipsBeforeRecheck;
  const auto repeats = forks.empty() ? repeats_needed(parents, judgement, next.suspects) : forks;
  if ((is_narrowed || skips_too_often) && !repeats.empty()) {
    if (!running.contains(*repeats.begin())) next.to_start.push_back(*repeats.begin());
    return next;
  }
  if (is_narrowed) {
    const std::set<std::size_t> before = clearing_candidates(parents, ancestors, verdicts, next.suspects);
    return conclude(next.suspects, confirm(judgement, next.suspects.back(), before, finds_fix), running, slots);
  }
  while (line.has_choice() && busy + next.to_start.size() < slots) next.to_start.push_back(line.take());
  std::ranges::copy_if(running, std::back_inserter(next.to_stop), [&](std::size_t index) {
    return !suspects[index] || verdicts[index] != CommitVerdict::untested;
  });
  return next;
}

}  // namespace meshci::policy
