#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/core/bisection.h"
#include "common/core/diagnosis.h"
#include "common/core/job_key.h"
#include "common/core/names.h"
#include "common/core/pipeline.h"
#include "common/core/time.h"

namespace meshci {

// A pipeline, as a point in a project's history.
struct Milestone {
  std::int64_t pipeline = 0;
  std::string commit;
  Time time;
  std::int64_t position = 0;  // On its branch, by commit and then by time. Ids say nothing of order.
};

struct FailedAttempt {
  std::string signature;
  Category category = Category::unknown;
  std::string summary;
  double gpu_hours = 0;
  bool is_infrastructure = false;
};

// The result of one job in one pipeline. A recipe that was skipped has one too, with no id and no cluster.
struct JobOutcome {
  Milestone where;
  std::string scope;
  bool of_whole_scope = false;  // Its pipeline had every job that the scope then had.

  std::int64_t job_id = 0;
  JobKey key;
  std::string name;
  std::string owner;
  bool passed = false;
  std::vector<FailedAttempt> failures;  // A job that passed on retry has some too.
  bool failed_later = false;            // It had already failed at a later commit when this pipeline was made.
  bool dirty = false;                   // Its tree had uncommitted changes.
  double planned_gpu_hours = 0;         // Set only if it has failures.
};

// An issue in the project's tracker.
struct IssueLink {
  std::int64_t number = 0;
  std::string url;
};

// Why a job no longer fails in some way. Only with `commits` is there a fix to look for.
enum class RecoveryKind { commits, same_commit, infrastructure, uncommitted, removed };
constexpr auto names_of(RecoveryKind) {
  return name_list("commits", "same_commit", "infrastructure", "uncommitted", "removed");
}

// The jobs that left an incident at the same time and for the same reason.
struct Recovery {
  RecoveryKind kind = RecoveryKind::commits;
  std::vector<std::string> jobs;  // The cheapest is first.
  std::string scope;
  Milestone from;  // Where they last failed this way.
  Milestone to;    // Where they passed, or were first missing.
  std::optional<Culprit> fixed_by;
};

// The latest run of a failed job at the same commit, in a later pipeline that was started for some jobs only.
struct Retry {
  std::string job;
  std::int64_t pipeline = 0;
  JobStatus status = JobStatus::queued;
};

enum class IncidentStatus { is_new, ongoing, fixed };
constexpr auto names_of(IncidentStatus) { return name_list("new", "ongoing", "fixed"); }

// Failures that share one signature, from the first of them until all their jobs have passed or are gone.
struct Incident {
  std::string signature;
  IncidentStatus status = IncidentStatus::is_new;
  Category category = Category::unknown;
  std::string summary;
  Milestone first;
  Milestone last;
  std::optional<Milestone> last_good;  // The latest before `first` in which one of its first jobs passed.
  std::optional<Milestone> fixed;
  std::vector<std::string> jobs;    // The names of all the jobs that have failed this way.
  std::vector<std::string> owners;  // While it is open, only those of the jobs in `failing`.
  int failures = 0;
  double gpu_hours_lost = 0;
  std::map<std::string, std::string> shared_settings;  // Every failed job of `last` has them, and no passed job.
  std::optional<Culprit> culprit;                      // This and `fixed_by` are set by bisections.
  std::optional<Culprit> fixed_by;
  std::optional<IssueLink> issue;
  std::vector<std::string> failing;  // Each of `jobs` is either here or in one of `recoveries`.
  std::vector<Recovery> recoveries;  // Oldest first.
  std::vector<Retry> retries;        // Of the jobs in `failing`.
  bool is_gone = false;              // It ended only because its jobs were removed.
};

// A branch's open incidents as of one pipeline. Later incidents are worked out from it, without the earlier pipelines.
struct Ledger {
  struct Failing {
    JobKey key;
    std::string scope;
    std::string name;
    std::string owner;
    Milestone last;  // Where the job last failed this way.
    // What a clean pass at a later commit will mean.
    RecoveryKind recovery = RecoveryKind::commits;
    double planned_gpu_hours = 0;
  };
  struct Open {
    Incident incident;
    std::vector<Failing> failing;
  };
  struct Pass {
    JobKey key;
    Milestone where;
  };

  std::int64_t position = 0;
  std::vector<Open> open;
  std::vector<Pass> last_passes;
};

}  // namespace meshci
