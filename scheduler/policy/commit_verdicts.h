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
  bool is_void = false;             // The cluster failed it.
  std::vector<FindingKind> errors;  // If it failed only by a comparison.
  bool is_stored = false;           // It is not this bisection's own.
  bool is_nightly = false;          // Nor any other bisection's.
  bool is_early = false;            // It is from before the newer end first ran, and the world may have moved since.
  bool is_uncompared = false;       // Its baseline began anew with it, so its numbers were held against nothing.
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
  std::vector<CommitVerdict> verdicts;  // `untested` is one that needs a run, or another.
  std::vector<std::optional<double>> values;
  std::string signature;
  std::vector<Tally> tallies;    // Without the early runs, which are enough to steer by and too little to blame anyone.
  bool is_mixed = false;         // Some candidate has been both good and bad, or the failure is a known flake.
  std::set<std::size_t> unsure;  // Only the nights have seen the change at these.
  std::set<std::size_t> spent;   // These are not to be repeated any more.
  bool is_anchored = true;       // Some run that is not early stands as the older end does.
};

Judgement judge(Observations observations);

}  // namespace meshci::policy
