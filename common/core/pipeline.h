#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/core/cluster.h"
#include "common/core/diagnosis.h"
#include "common/core/finding.h"
#include "common/core/metrics.h"
#include "common/core/names.h"
#include "common/core/plan.h"
#include "common/core/quarantine.h"
#include "common/core/step.h"
#include "common/core/time.h"
#include "common/core/trigger.h"

namespace meshci {

enum class AttemptStatus { submitting, queued, running, passed, failed, cancelled, lost };
constexpr auto names_of(AttemptStatus) {
  return name_list("submitting", "queued", "running", "passed", "failed", "cancelled", "lost");
}

enum class JobStatus { queued, running, passed, failed, blocked, skipped, cancelled };
constexpr auto names_of(JobStatus) {
  return name_list("queued", "running", "passed", "failed", "blocked", "skipped", "cancelled");
}

enum class PipelineStatus { running, passed, failed, cancelled };
constexpr auto names_of(PipelineStatus) { return name_list("running", "passed", "failed", "cancelled"); }

// Whether each rank had a GPU to itself.
enum class GpuUse { none, own, shared };
constexpr auto names_of(GpuUse) { return name_list("none", "own", "shared"); }

// Where an attempt runs.
struct Placement {
  std::vector<std::string> hosts;              // In node-rank order.
  std::vector<std::vector<std::string>> gpus;  // For each node, the device of each rank. Empty without GPUs.
  GpuUse gpu_use = GpuUse::none;
  std::vector<std::string> avoided_hosts;
};

// What is known of an attempt's job in its engine's queue.
struct EngineJob {
  std::optional<std::int64_t> id;
  std::string state;    // As in ExecutorStatus, when it was last seen.
  std::string reason;   // Why it is waiting.
  std::string refusal;  // Why it can never start.
  std::string image;
  std::string driver_version;
  bool lacks_nodes = false;  // As in ExecutorStatus.
  std::vector<FaultyHost> faulty_hosts;
  std::string hung_work_dir;  // Its cluster's work_dir, for as long as that does not answer the driver.

  std::string waiting_for() const {
    return hung_work_dir.empty() ? reason : "the work_dir " + hung_work_dir + " does not answer";
  }
  bool operator==(const EngineJob&) const = default;
};

// One allocation of nodes for a job.
struct Attempt {
  std::int64_t id = 0;
  int number = 1;
  std::string key;  // Random, and so unique across state directories that share a cluster.
  AttemptStatus status = AttemptStatus::submitting;
  Placement placement;
  Time created_at;
  std::optional<Time> started_at;
  std::optional<Time> ended_at;
  Metrics metrics;
  std::vector<Finding> findings;
  std::optional<Diagnosis> diagnosis;
  EngineJob engine_job;
  std::optional<Time> doubted_since;  // Since when it has been missing or stuck, or has disagreed with its files.
  bool killed = false;                // meshci has killed it, so a cancel that the engine reports is meshci's own.
  Uptime created_uptime;              // Of the driver's machine, at `created_at`.
  Time waiting_since;                 // Not stored: when its pipeline began, or the attempt before it ended.

  bool ended() const { return ended_at.has_value(); }
  // When it began to run, or ended without. Its wait is in meshci's queue and then in its engine's.
  std::optional<Time> waited_until() const { return started_at ? started_at : ended_at; }
  // All of an attempt's times are by the clock as it stood at its creation, so a step of the clock changes no length.
  Time time_at(const Moment& now) const;
};

// Why a job that could have run was skipped.
enum class Withheld { no, held, over_budget };
constexpr auto names_of(Withheld) { return name_list("no", "held", "over_budget"); }

// Why a job that failed or was blocked turns no pipeline red.
enum class Excused { allowed, quarantined };
constexpr auto names_of(Excused) { return name_list("allowed", "quarantined"); }

struct Job {
  std::int64_t id = 0;
  JobPlan plan;
  JobStatus status = JobStatus::queued;
  std::string reason;  // Why it was skipped.
  std::vector<Attempt> attempts;
  Withheld withheld = Withheld::no;
  std::vector<Quarantine> quarantines;  // Those that held when its pipeline began.
  std::optional<Time> waiting_since;    // Not stored. While it is queued, it is what its next attempt's will be.

  bool ended() const { return status != JobStatus::queued && status != JobStatus::running; }
  bool broken() const { return status == JobStatus::failed || status == JobStatus::blocked; }
  const Attempt* last_attempt() const { return attempts.empty() ? nullptr : &attempts.back(); }
  const Diagnosis* diagnosis() const;  // Of its last attempt.
  const Quarantine* cover() const;     // The one that covers the way in which it failed.
  // It trained to its end, whatever was then thought of its numbers.
  bool completed() const {
    return status == JobStatus::passed || (broken() && diagnosis() != nullptr && diagnosis()->job_completed());
  }
  bool is_excused() const { return plan.allow_failure || cover() != nullptr; }
  std::optional<Excused> excused() const;  // Empty unless it is broken.
  int failures() const;                    // Its attempts that failed or were lost.
  bool passed_on_retry() const { return status == JobStatus::passed && failures() > 0; }
  double gpu_hours_used() const;  // By its attempts that have ended.
};

constexpr int kMostRetries = 10;
constexpr int kMostPasses = 50;    // That a trial can ask for.
constexpr int kMostParallel = 64;  // Runs of one bisection.

// How jobs that are turned off or in quarantine are tried again.
struct TrialPolicy {
  int every = 7;                    // One that is turned off is tried in one run of this many. 0 is never.
  int passes = 3;                   // In a row, before it counts as fixed.
  std::optional<double> gpu_hours;  // Of one run.
};

// How a run's incidents are bisected without anyone asking.
struct BisectPolicy {
  double gpu_hours = 0;  // For all the incidents of one run.
  int parallel = 1;
  bool fixes = false;  // Also looks for the commits that fixed them.
};

// How much a pipeline may spend on its jobs.
struct Policy {
  int retries = 1;     // Of each job.
  int hold_after = 3;  // Recipes that die at start-up with one signature, before larger jobs are held. 0 is never.
  std::optional<double> gpu_hours;
  TrialPolicy trials;
  std::optional<BisectPolicy> bisect;
  std::vector<std::string> documentation;  // The project's patterns of the files whose change selects no job.
};

// A host that new attempts keep away from.
struct Exclusion {
  std::string project;
  std::string cluster;
  std::string host;
  Time until;
  std::string reason;

  bool operator==(const Exclusion&) const = default;
};

// One ended attempt, as evidence of whether its hosts are faulty.
struct Visit {
  std::string project;
  std::string cluster;
  std::string job;
  Time ended_at;
  std::vector<std::string> hosts;
  std::optional<Diagnosis> diagnosis;  // Empty if it passed.
};

// Only a regular pipeline is part of its branch's history.
enum class Purpose { regular, bisection, comparison, pull_request, doctor };
constexpr auto names_of(Purpose) { return name_list("regular", "bisection", "comparison", "pull_request", "doctor"); }

// Where a pipeline's code came from, and how it was asked for.
struct Source {
  std::string tree;          // Absolute.
  std::string project_file;  // Absolute; empty unless given with --config.
  std::string cluster;       // Empty unless given with --cluster.
  std::string commit;        // Empty outside git.
  std::string branch;
  bool dirty = false;      // The tree was not exactly `commit`.
  bool rehearsal = false;  // The train probe ran in place of each command, so its numbers are not the project's.
  bool whole = false;      // It is a night: no job of the scope was left out, except by `cluster`.
  Purpose purpose = Purpose::regular;
  std::optional<std::int64_t> bisection;
  std::string variable;  // "NAME=value", where a bisection over values set one.
  std::optional<Trigger> trigger;

  // As the view `history` has it, less the runs with uncommitted changes.
  bool makes_history() const { return purpose == Purpose::regular && !dirty && !rehearsal; }
};

// A pipeline without its jobs, which is quick to read however many it has.
struct PipelineHeader {
  std::int64_t id = 0;
  std::string key;
  std::string project;
  std::string scope;
  Source source;
  PipelineStatus status = PipelineStatus::running;
  Time created_at;
  std::optional<Time> cancel_requested_at;
  std::optional<Time> ended_at;
  std::vector<Cluster> clusters;  // As they were when it was planned.
  Policy policy;
  std::vector<Exclusion> exclusions;  // Those that were in force at some time while it ran.
  bool logs_removed = false;          // By retention.
  bool abandoned = false;             // Not stored: it is unfinished, and nobody is waiting for it just now.

  bool ended() const { return status != PipelineStatus::running; }
  const Cluster& cluster_of(const Job& job) const {
    return clusters.at(std::ranges::find(clusters, job.plan.cluster, &Cluster::name) - clusters.begin());
  }
};

// One execution of a plan.
struct Pipeline : PipelineHeader {
  std::vector<Job> jobs;
  std::vector<SkippedRecipe> skipped;
  std::optional<Selection> selection;

  double gpu_hours_used() const;
  double gpu_hours_lost() const;  // To attempts that failed.
  // What the jobs that were not started would have used, at their time limits.
  double gpu_hours_held() const;
  double gpu_hours_held_or_blocked() const;
};

// A pipeline that is ready to be stored.
struct NewPipeline : Pipeline {
  std::vector<Work> work;  // One for each job.
};

}  // namespace meshci
