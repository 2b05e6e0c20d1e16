#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/cluster.h"
#include "core/diagnosis.h"
#include "core/finding.h"
#include "core/metrics.h"
#include "core/names.h"
#include "core/plan.h"
#include "core/step.h"
#include "core/time.h"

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

  bool ended() const { return ended_at.has_value(); }
};

struct Job {
  std::int64_t id = 0;
  PlannedJob plan;
  JobStatus status = JobStatus::queued;
  std::string reason;  // Why it was skipped.
  std::vector<Attempt> attempts;

  bool ended() const { return status != JobStatus::queued && status != JobStatus::running; }
  bool broken() const { return status == JobStatus::failed || status == JobStatus::blocked; }
  const Attempt* last_attempt() const { return attempts.empty() ? nullptr : &attempts.back(); }
};

// Where a pipeline's code came from, and how it was asked for.
struct Source {
  std::string tree;          // Absolute.
  std::string project_file;  // Absolute; empty unless given with --config.
  std::string cluster;       // Empty unless given with --cluster.
  std::string commit;        // Empty outside git.
  std::string branch;
  bool dirty = false;      // The tree was not exactly `commit`.
  bool rehearsal = false;  // The train probe ran in place of each command, so its numbers are not the project's.
};

// One execution of a plan.
struct Pipeline {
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
  std::vector<Job> jobs;
  std::vector<SkippedRecipe> skipped;
  bool abandoned = false;  // Not stored: it is unfinished, and nobody is waiting for it just now.

  bool ended() const { return status != PipelineStatus::running; }

  const Cluster& cluster_of(const Job& job) const {
    return clusters.at(std::ranges::find(clusters, job.plan.cluster, &Cluster::name) - clusters.begin());
  }
};

}  // namespace meshci
