#pragma once

// Whether each candidate of a bisection is good or bad, by the runs that it has had.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/core/bisection.h"
#include "common/core/finding.h"

namespace meshci::policy {

// One run of a candidate.
struct Observation {
  std::string signature;            // Empty if it passed.
  std::optional<double> value;      // Of the metric, if it ran to its end.
  bool is_void = false;             // It failed through a fault of the cluster, and so says nothing of the candidate.
  std::vector<FindingKind> errors;  // If it failed only by a comparison.
  bool is_stored = false;           // It was found in the store, and this bisection did not start it.
  bool is_nightly = false;          // No other bisection started it either.
  bool is_early = false;            // It ran before the newer end first did, perhaps in another environment.
  bool is_uncompared = false;       // Its baseline began anew with it, so its numbers were not compared.
};

// The first candidate is the older end, and the last the newer.
struct Observations {
  std::vector<std::vector<Observation>> seen;  // By candidate, oldest first.
  std::set<std::size_t> unplannable;
  bool finds_fix = false;
  bool by_metric = false;
  std::optional<double> threshold;
  std::optional<int> repeats;
  std::set<std::string> flaky_signatures;

  std::size_t bad_end() const { return finds_fix ? 0 : seen.size() - 1; }
  std::size_t good_end() const { return finds_fix ? seen.size() - 1 : 0; }
};

struct Judgement {
  std::vector<CommitVerdict> verdicts;  // `untested` means that the candidate needs a run, or one more.
  std::vector<std::optional<double>> values;
  std::string signature;
  std::vector<Tally> tallies;        // Without the early runs, which can guide the search but cannot confirm a culprit.
  bool is_mixed = false;             // Some candidate has been both good and bad, or the failure is a known flake.
  std::set<std::size_t> unsure;      // At these candidates, only nightly runs have shown the change.
  std::set<std::size_t> exhausted;   // These candidates have had all the runs that they are allowed.
  bool is_older_end_current = true;  // A run that is not early has the same verdict as the older end.
};

Judgement judge(Observations observations);

}  // namespace meshci::policy
