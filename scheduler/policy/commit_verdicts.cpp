#include "scheduler/policy/commit_verdicts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace meshci::policy {
namespace {

using Seen = std::vector<Observation>;

// A candidate is skipped after this many runs that say nothing about it.
constexpr int kMostTries = 3;
constexpr int kMostRepeats = 12;  // Of one candidate, during the search or to see a failure again.
// What happens in half of the runs happens in each of so many, or in none, less than once in a hundred.
constexpr int kRunsOfAnEnd = 7;
// To confirm a culprit, a candidate may run kMostRuns times, or kRunsARepeat times for each repeat that the user asked
// for. All the candidates together may have kTotalRunsFactor times as many runs.
constexpr int kMostRuns = 50;
constexpr int kRunsARepeat = 10;
constexpr int kTotalRunsFactor = 5;

int count_of(const Seen& seen, const std::string& signature) {
  return static_cast<int>(
      std::ranges::count_if(seen, [&](const Observation& one) { return !one.is_void && one.signature == signature; }));
}

// For a candidate that has too few informative runs.
CommitVerdict undecided(const Observations& all, const Seen& seen, int informative) {
  const auto is_chance = [&](const Observation& one) {
    return one.is_void || all.flaky_signatures.contains(one.signature);
  };
  const int wasted = static_cast<int>(seen.size()) - informative;
  const bool is_broken = informative == 0 && !std::ranges::all_of(seen, is_chance);
  return is_broken || wasted >= kMostTries + informative ? CommitVerdict::skipped : CommitVerdict::untested;
}

// The failure that was asked about: the bad end's latest stored one, or else its commonest. A known flake is
// chosen only if there is no other.
const Observation* failure_to_follow(const Observations& all) {
  const auto rank = [&](const Observation& one) {
    return std::tuple(!all.flaky_signatures.contains(one.signature), one.is_stored,
                      one.is_stored ? 0 : count_of(all.seen[all.bad_end()], one.signature));
  };
  const Observation* chosen = nullptr;
  for (const Observation& one : all.seen[all.bad_end()]) {
    if (one.is_void || one.signature.empty()) continue;
    if (chosen == nullptr || rank(one) > rank(*chosen) || (rank(one) == rank(*chosen) && one.is_stored)) chosen = &one;
  }
  return chosen;
}

// One commit may add memory and another cost speed. A run that has only the other fault is a good one, if it was
// compared in full.
void follow_finding(FindingKind kind, const std::string& signature, Observation& one) {
  if (std::ranges::count(one.errors, kind) > 0) {
    one.signature = signature;
  } else if (one.is_uncompared && is_comparison(kind) && one.signature.empty()) {
    one.signature = "uncompared";
  } else if (!one.errors.empty() && std::ranges::all_of(one.errors, is_comparison)) {
    one.signature.clear();
  }
}

// A run that got to its end did not crash, though an old commit's numbers often differ from today's.
void follow_crash(Observation& one) {
  const auto is_about_numbers = [](FindingKind kind) {
    return is_comparison(kind) || kind == FindingKind::golden_invalid;
  };
  if (!one.errors.empty() && std::ranges::all_of(one.errors, is_about_numbers)) one.signature.clear();
}

// Chooses the failure to search for, gives its signature to each run that shows it, and returns that signature.
std::string follow_failure(Observations& all) {
  const Observation* chosen = failure_to_follow(all);
  if (chosen == nullptr) return "";
  const Observation followed = *chosen;
  for (Seen& seen : all.seen) {
    for (Observation& one : seen)
      followed.errors.empty() ? follow_crash(one) : follow_finding(followed.errors.front(), followed.signature, one);
  }
  return followed.signature;
}

// The runs that give a candidate its verdict during the search. A mistake here only costs runs, since the culprit is
// confirmed in the end.
struct RunsNeeded {
  int failures = 1;
  int passes = 1;
};

// The first failure of each candidate is left out, since the candidate is counted for having had one.
int passes_to_clear(const std::vector<Tally>& tallies) {
  constexpr double kLuck = 0.15;
  double failures = 1;
  double runs = 2;
  for (const Tally& one : tallies) {
    failures += std::max(one.bad - 1, 0);
    runs += one.bad > 0 ? one.runs() - 1 : 0;
  }
  return static_cast<int>(
      std::clamp<double>(std::ceil(std::log(kLuck) / std::log(1 - (failures / runs))), 2, kMostRepeats));
}

// The more often other commits fail and still pass now and then, the likelier it is that the bad end does too.
int failures_to_be_steady(const std::vector<Tally>& tallies) {
  int failures = 0;
  for (const Tally& one : tallies) failures += one.is_mixed() ? one.bad : 0;
  return std::clamp(failures, kRunsOfAnEnd, kMostRuns);
}

// A failure that comes every time is told from a flake by coming again and again, and one pass clears a commit. One
// that comes now and then marks a commit at once, and it takes many passes to clear one. The bad end shows which this
// is. An end decides the whole bisection, so it takes more runs to believe an unexpected result there.
RunsNeeded runs_needed(const Observations& all, const Judgement& judgement, std::size_t index,
                       int passes_if_intermittent) {
  const Tally& end = judgement.tallies[all.bad_end()];
  const bool is_bad_end = index == all.bad_end();
  const int asked = all.repeats.value_or(1);
  if (end.bad == 0)
    return {.passes = is_bad_end ? std::max(asked, all.flaky_signatures.empty() ? kRunsOfAnEnd : kMostRepeats) : 1};
  if (end.good > 0) return {.passes = all.repeats.value_or(passes_if_intermittent)};
  if (is_bad_end && judgement.is_mixed) return {std::max(asked, failures_to_be_steady(judgement.tallies))};
  return {all.repeats.value_or(judgement.is_mixed || index == all.good_end() ? kMostTries : 1)};
}

CommitVerdict verdict_by(const RunsNeeded& needed, const Observations& all, const Seen& seen, const Tally& tally) {
  if (tally.good >= needed.passes && (tally.bad == 0 || needed.failures > 1)) return CommitVerdict::good;
  if (tally.bad < needed.failures) return undecided(all, seen, tally.runs());
  const bool will_not_repeat = tally.bad == 1 && std::ssize(seen) - tally.good > kMostTries;
  return will_not_repeat ? CommitVerdict::skipped : CommitVerdict::bad;
}

Judgement by_signature(Observations& all) {
  Judgement judgement{.values = std::vector<std::optional<double>>(all.seen.size()), .signature = follow_failure(all)};
  int failures = 0;
  for (const Seen& seen : all.seen) {
    judgement.tallies.push_back(
        {.good = count_of(seen, ""), .bad = judgement.signature.empty() ? 0 : count_of(seen, judgement.signature)});
    failures += judgement.tallies.back().bad;
  }
  judgement.is_mixed =
      all.flaky_signatures.contains(judgement.signature) || std::ranges::any_of(judgement.tallies, &Tally::is_mixed);
  const int passes = passes_to_clear(judgement.tallies);
  for (std::size_t index = 0; index < all.seen.size(); ++index) {
    judgement.verdicts.push_back(
        verdict_by(runs_needed(all, judgement, index, passes), all, all.seen[index], judgement.tallies[index]));
  }
  // One failure beside passes shows no rate, and so nothing can be cleared by it.
  if (judgement.tallies[all.bad_end()].good > 0 && failures == 1) {
    const bool is_given_up = std::ssize(all.seen[all.bad_end()]) >= std::max(kMostRepeats, all.repeats.value_or(0));
    judgement.verdicts[all.bad_end()] = is_given_up ? CommitVerdict::skipped : CommitVerdict::untested;
  }
  return judgement;
}

std::vector<double> sorted_values(const Seen& seen) {
  std::vector<double> values;
  for (const Observation& one : seen) {
    if (one.value) values.push_back(*one.value);
  }
  std::ranges::sort(values);
  return values;
}

Judgement by_metric(const Observations& all) {
  Judgement judgement{.tallies = std::vector<Tally>(all.seen.size())};
  for (const Seen& seen : all.seen) {
    const std::vector<double> values = sorted_values(seen);
    const bool is_measured = std::ssize(values) >= all.repeats.value_or(1);
    judgement.values.push_back(
        is_measured ? std::optional(std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]))
                    : std::nullopt);
    judgement.verdicts.push_back(is_measured ? CommitVerdict::good
                                             : undecided(all, seen, static_cast<int>(values.size())));
  }
  const auto good = judgement.values[all.good_end()];
  const auto bad = judgement.values[all.bad_end()];
  if (bad && !good) judgement.verdicts[all.bad_end()] = CommitVerdict::bad;
  if (!good || !bad) return judgement;
  const double line = all.threshold.value_or(std::midpoint(*good, *bad));
  const double doubt = std::min(std::abs(*good - line), std::abs(*bad - line)) / 3;
  const auto is_bad = [&](double value) { return *bad > *good ? value > line : value < line; };
  for (std::size_t index = 0; index < all.seen.size(); ++index) {
    Tally& tally = judgement.tallies[index];
    for (const double one : sorted_values(all.seen[index])) ++(is_bad(one) ? tally.bad : tally.good);
    const auto value = judgement.values[index];
    if (!value) continue;
    const bool is_doubtful = std::abs(*value - line) < doubt && std::ssize(all.seen[index]) < kMostTries;
    judgement.verdicts[index] = is_doubtful      ? CommitVerdict::untested
                                : is_bad(*value) ? CommitVerdict::bad
                                                 : CommitVerdict::good;
  }
  // Where noise crosses the line, it may also be all that sets the ends apart.
  judgement.is_mixed = std::ranges::any_of(judgement.tallies, &Tally::is_mixed);
  for (const std::size_t end : {all.good_end(), all.bad_end()}) {
    if (judgement.is_mixed && std::ssize(all.seen[end]) < kRunsOfAnEnd)
      judgement.verdicts[end] = CommitVerdict::untested;
  }
  return judgement;
}

// A change that only nightly runs have shown may have been an outage that is over.
void doubt_nightly_results(const Observations& all, Judgement& judgement) {
  const CommitVerdict newer = judgement.verdicts.back();
  const auto shows_it = [&](const Observation& one) {
    return !one.is_nightly && !one.is_void &&
           (all.by_metric ? one.value.has_value() : one.signature == (all.finds_fix ? "" : judgement.signature));
  };
  std::vector<std::size_t> alike;
  for (std::size_t index = 0; index < all.seen.size(); ++index) {
    if (judgement.verdicts[index] != newer || newer == CommitVerdict::untested || newer == CommitVerdict::skipped)
      continue;
    if (std::ranges::any_of(all.seen[index], shows_it)) return;
    alike.push_back(index);
  }
  for (const std::size_t index : alike) {
    if (std::ranges::count(all.seen[index], false, &Observation::is_nightly) < kMostRepeats / 2) {
      judgement.unsure.insert(index);
    } else {
      judgement.verdicts[index] = CommitVerdict::skipped;
    }
  }
}

std::set<std::size_t> exhausted_of(const Observations& all, const std::vector<Tally>& tallies) {
  const int most = std::max(kMostRuns, kRunsARepeat * all.repeats.value_or(0));
  int total = 0;
  for (const Tally& one : tallies) total += one.runs();
  std::set<std::size_t> exhausted;
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    const int informative = tallies[index].runs();
    const auto wasted = std::ssize(all.seen[index]) - informative;
    if (informative >= most || wasted >= kMostTries + informative || total >= kTotalRunsFactor * most)
      exhausted.insert(index);
  }
  return exhausted;
}

}  // namespace

Judgement judge(Observations observations) {
  const auto is_recent = [](const Observation& one) { return !one.is_early && !one.is_void; };
  for (Seen& seen : observations.seen) {
    if (std::ranges::any_of(seen, is_recent)) std::erase_if(seen, [](const Observation& one) { return one.is_early; });
    if (observations.by_metric &&
        std::ranges::any_of(seen, [](const Observation& one) { return one.value && !one.is_nightly; }))
      std::erase_if(seen, [](const Observation& one) { return one.is_nightly; });
  }
  Judgement judgement = observations.by_metric ? by_metric(observations) : by_signature(observations);
  doubt_nightly_results(observations, judgement);
  judgement.exhausted = exhausted_of(observations, judgement.tallies);
  judgement.is_older_end_current = false;
  for (std::size_t index = 0; index < observations.seen.size(); ++index) {
    const Seen& seen = observations.seen[index];
    const bool is_given_up = std::ranges::count(seen, true, &Observation::is_void) >= kMostTries;
    if (judgement.verdicts[index] == judgement.verdicts.front() &&
        (std::ranges::any_of(seen, is_recent) || is_given_up))
      judgement.is_older_end_current = true;
    if (std::ranges::none_of(seen, is_recent)) judgement.tallies[index] = {};
  }
  for (const std::size_t index : observations.unplannable) {
    judgement.verdicts.at(index) = CommitVerdict::skipped;
    judgement.unsure.erase(index);
  }
  return judgement;
}

}  // namespace meshci::policy
