#pragma once

// What is learnt by comparing the runs of one job.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/core/change.h"
#include "common/core/environment.h"
#include "common/core/incident.h"
#include "common/core/pipeline.h"
#include "common/core/suspects.h"

namespace meshci {

// One attempt that passed or failed, on a tree without uncommitted changes.
struct Run {
  Milestone where;
  std::int64_t job_id = 0;
  std::int64_t attempt_id = 0;
  std::string variable;      // As in Source.
  std::string surroundings;  // Equal where the image and the recorded environment are.
  std::vector<Finding> findings;
  std::optional<Diagnosis> diagnosis;  // Empty if it passed.
  Purpose purpose = Purpose::regular;

  bool passed() const { return !diagnosis; }
  // It trained to its end, even if its numbers then failed a comparison.
  bool completed() const { return passed() || diagnosis->job_completed(); }
};

// An attempt's metrics, which are tracked from night to night.
using Measurements = std::map<std::string, double>;

// One metric of one job, on one branch. Oldest first.
struct Series {
  JobKey key;
  std::string metric;
  std::vector<std::int64_t> pipelines;
  std::vector<double> values;
  std::vector<std::int64_t> positions;  // Of those pipelines.
};

enum class Area { package, version, image, setting, hosts };
constexpr auto names_of(Area) { return name_list("package", "version", "image", "setting", "hosts"); }

struct Difference {
  Area area = Area::package;
  std::string name;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

// How an attempt's environment differs from an earlier one's.
struct Contrast {
  Milestone since;
  bool same_commit = false;
  bool new_commit = false;  // With neither, the commit is the same and one of the trees had changes of its own.
  bool recipe_changed = false;
  bool packages_known = false;  // Both attempts recorded their packages.
  std::vector<Difference> differences;
};

// A change in a stored series.
struct Shift {
  std::string job;
  std::string owner;
  JobKey key;
  std::string metric;
  ChangeKind kind = ChangeKind::confirmed;
  bool is_worse = false;
  bool is_new = false;      // The series did not show it the night before.
  bool is_current = false;  // It reaches the end of the series.
  Milestone from;           // The last run before it.
  Milestone to;             // The first after it, or the last of a drift.
  double before = 0;
  double after = 0;
  std::optional<Culprit> culprit;
  std::optional<Contrast> contrast;
  std::optional<Suspects> suspects;  // Only the morning report has them.
};

// How often a job fails at commits at which it also passes.
struct Flakiness {
  int failures = 0;
  int runs = 0;
  std::set<std::string> signatures;
  std::string summary;  // The summary of its latest flaky failure.
  std::string commit;   // The latest commit at which it both passed and failed.

  double rate() const { return runs == 0 ? 0 : static_cast<double>(failures) / runs; }
};

struct FlakyJob {
  std::string job;
  std::string owner;
  Flakiness flakiness;
};

// A record that someone accepted a run's numbers as the expected ones.
struct Acceptance {
  std::string project;
  std::string job;
  std::int64_t job_id = 0;
  Milestone run;
  std::optional<std::string> golden;  // The file that was written, if the job has one.
  std::string who;
  std::string why;
  Time time;
};

// What history adds to one pipeline's report.
struct Review {
  std::vector<Incident> incidents;
  std::map<std::int64_t, Contrast> contrasts;  // By job id: what differs from that job's last good run.
  std::vector<Retry> retries;                  // Of the jobs that did not pass.
};

}  // namespace meshci
