#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/core/job_key.h"
#include "common/core/names.h"
#include "common/core/time.h"

namespace meshci {

// What a bisection looks for. Asking for the same goal again resumes the same bisection.
struct BisectionGoal {
  std::string project;
  std::string scope;
  std::string tree;          // Absolute.
  std::string project_file;  // Absolute; empty for each commit's own.
  std::string job;
  JobKey key;
  // Full hashes, or with `variable` the first and last of `values`.
  std::string good;
  std::string bad;
  bool finds_fix = false;  // The bad end is then the older one.
  std::optional<std::string> metric;
  std::optional<double> threshold;
  std::string variable;
  std::vector<std::string> values;
  std::string commit;         // The commit at which the values are tried.
  std::string todays_recipe;  // The name of the copy that every commit is given. Empty for each commit's own.
};

struct BisectionLimits {
  int parallel = 1;
  std::optional<double> gpu_hours;
  std::optional<int> repeats;  // Runs needed to judge one candidate. If unset, the failure rate decides.
  bool fresh = false;          // No result of another pipeline is used.
};

enum class CommitVerdict { untested, good, bad, skipped };
constexpr auto names_of(CommitVerdict) { return name_list("untested", "good", "bad", "skipped"); }

// The conclusive runs of one commit or value. With a metric, they are counted by their side of the threshold.
struct Tally {
  int good = 0;
  int bad = 0;

  int runs() const { return good + bad; }
  bool is_mixed() const { return good > 0 && bad > 0; }
};

// One commit or value that a bisection has looked at.
struct Tested {
  std::string candidate;
  CommitVerdict verdict = CommitVerdict::untested;
  std::vector<std::int64_t> pipelines;
  std::optional<double> value;
  std::string note;  // How it last failed, or why it could not run.
  Tally tally;
};

enum class BisectionStatus { running, found, ambiguous, inconclusive, over_budget, cancelled };
constexpr auto names_of(BisectionStatus) {
  return name_list("running", "found", "ambiguous", "inconclusive", "over_budget", "cancelled");
}

struct Culprit {
  std::int64_t bisection = 0;
  std::string candidate;
  std::string subject;  // A commit's subject, or the name of a value's variable.
  std::string author;   // Empty for a value.
};

struct Bisection {
  std::int64_t id = 0;
  BisectionGoal goal;
  BisectionLimits limits;
  std::string branch;  // Its jobs are compared with this branch's last good runs.
  Time created_at;
  bool is_served = false;                          // The service runs it, and no command.
  std::optional<std::int64_t> after_pipeline;      // That pipeline's bisections share one budget.
  std::map<std::string, std::string> unplannable;  // The planning error of each such candidate.
  std::vector<std::string> likely;  // The commits that changed code which the job ran. They are tried first.

  // The rest is worked out anew from its pipelines at each step.
  BisectionStatus status = BisectionStatus::running;
  std::string signature;
  std::optional<Culprit> culprit;
  std::vector<std::string> suspects;  // Oldest first.
  std::vector<Tested> tested;
  int runs = 0;
  int reused = 0;
  double gpu_hours = 0;
  double gpu_hours_a_run = 0;  // An upper bound, from the latest run's time limit.

  bool can_go_on() const {
    return status == BisectionStatus::running || status == BisectionStatus::over_budget ||
           status == BisectionStatus::cancelled;
  }
};

}  // namespace meshci
