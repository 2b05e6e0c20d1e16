#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "common/core/event.h"
#include "common/core/history.h"
#include "common/core/ledger.h"
#include "common/core/log_frame.h"
#include "common/core/node_report.h"
#include "common/core/pace.h"
#include "common/core/pipeline.h"
#include "store/sql/state_dir.h"

namespace meshci::store {

// How far a running attempt has been read.
struct Cursor {
  std::map<int, std::int64_t> spool_offsets;  // By node.
  std::map<int, StepCount> step_counts;       // By rank.
  LogFrame last_frame;
};

struct RankStep {
  int rank = 0;
  Step step;  // Numbered.
  int phase = 0;
};

// What one look at an attempt's spools found. It is stored whole or not at all, so nothing is read twice or lost.
struct Batch {
  Cursor cursor;  // After these.
  std::vector<Event> events;
  std::vector<RankStep> steps;
  std::vector<ProbeResult> probe_results;
  bool has_new_frame = false;
  std::vector<Event> samples;
  std::optional<Pace> pace;  // After these.
  std::optional<Environment> environment;
  bool replaces_steps = false;  // Those that are stored already.
};

struct Conclusion {
  AttemptStatus status = AttemptStatus::passed;
  JobStatus job_status = JobStatus::passed;
  Time ended_at;
  std::vector<Finding> findings;
  std::optional<Diagnosis> diagnosis;
  Measurements measurements;  // Each becomes a point of the job's history.
};

// Which of one job's runs in the history are meant. What is unset does not matter.
struct RunQuery {
  std::string project;
  std::string scope;
  JobKey key;
  std::optional<std::string> branch;  // Across branches, which have no common order of commits, times decide.
  std::optional<std::int64_t> up_to;  // A pipeline.
  std::optional<int> nodes;
  bool only_passed = false;
  int limit = 1;
  bool only_unchanged = false;               // With no finding that is about a change.
  std::optional<std::int64_t> earlier_than;  // A pipeline. It counts only without `up_to`.
  bool with_bisections = false;              // Of the branch's commits, though they are no part of its history.

  // These three are on the pipeline's branch: its latest runs, those before the pipeline, and those with it too.
  static RunQuery latest(const Pipeline& pipeline, const JobKey& key, int limit) {
    return {pipeline.project, pipeline.scope, key, pipeline.source.branch, {}, {}, false, limit};
  }
  static RunQuery before(const Pipeline& pipeline, const JobKey& key, int limit) {
    RunQuery query = latest(pipeline, key, limit);
    query.earlier_than = pipeline.id;
    return query;
  }
  static RunQuery through(const Pipeline& pipeline, const JobKey& key, int limit) {
    RunQuery query = latest(pipeline, key, limit);
    query.up_to = pipeline.id;
    return query;
  }
};

// The history of one branch, project and scope. What is unset does not matter.
struct Line {
  std::optional<std::string> branch;
  std::optional<std::string> project;
  std::optional<std::string> scope;
};

// Whether runs with uncommitted changes are meant too.
enum class Dirty { counted, left_out };

// One job of one pipeline.
struct JobPlace {
  Milestone where;
  std::int64_t job_id = 0;
};

// Everything that is queried, in SQLite. Each method is one transaction.
class Store {
 public:
  static Result<Store> open(const platform::Path& path, Access access);

  const StateDir& state() const { return state_; }

  // For the other classes of this folder.
  const Database& database() const { return database_; }

  // For the one process that holds the driver's lock: older SQLite can corrupt a database that two checkpoint at once.
  void take_over_checkpoints();

  // Rises with each row that this connection writes.
  std::int64_t own_changes() const { return database_.integer("SELECT total_changes()"); }

  // Pipelines and their jobs: pipelines.cpp.

  struct Added {
    std::int64_t id = 0;
    platform::Descriptor attendance;  // Held from before anyone can see the pipeline, so it never looks abandoned.
  };
  Added add_pipeline(const Pipeline& pipeline);
  std::optional<Pipeline> pipeline(std::int64_t id) const;
  // Without its jobs, or with only the one of this name, if it has that.
  std::optional<Pipeline> pipeline_with(std::int64_t id, const std::optional<std::string>& job) const;
  Pipeline with_jobs(Pipeline pipeline, const std::vector<std::int64_t>& job_ids) const;
  std::vector<Pipeline> running_pipelines() const;  // Oldest first.
  Work work_of(std::int64_t job_id) const;
  std::vector<std::string> step_patterns_of(std::int64_t job_id) const;  // Without reading its golden file.
  void request_cancel(std::int64_t pipeline_id, Time now);
  void cancel_job(std::int64_t job_id);
  void skip_job(std::int64_t job_id, const std::string& reason);
  void withhold_job(std::int64_t job_id, JobStatus status, Withheld why, const std::string& reason);
  void end_pipeline(std::int64_t id, PipelineStatus status, Time now);

  // Which pipeline is meant: timeline.cpp. Here and below, the past is what the view `history` holds: see schema.cpp.

  std::optional<std::int64_t> last_pipeline() const;  // Of those that are no bisection's.
  // The newest in the history of the branch that was run last. It may be running.
  std::optional<std::int64_t> latest_run(const Line& line, Dirty dirty = Dirty::counted) const;
  // The newest that ended. A run of a whole scope is preferred, and then one that was not cancelled, so that someone's
  // experiment does not stand for the night.
  std::optional<std::int64_t> latest_night(const Line& line) const;
  // A position. What came after it is news in the pipeline's report. For a night, it is that of the night before.
  std::int64_t news_since(const Pipeline& pipeline) const;
  // The last pipeline before the next run of this one's branch and scope, if there has been a next.
  std::optional<std::int64_t> last_before_next_run(const Pipeline& pipeline) const;
  Milestone milestone(std::int64_t pipeline_id) const;
  std::map<std::int64_t, Milestone> milestones_of(const std::vector<Series>& all) const;

  // Attempts and what they produce: attempts.cpp.

  // The job becomes `running`.
  std::int64_t add_attempt(std::int64_t job_id, const Attempt& attempt);
  void mark_started(std::int64_t attempt_id, Time now);
  void update_attempt(const Attempt& attempt);  // Its status, placement, start, Slurm job and doubt.
  void mark_killed(std::int64_t attempt_id);
  void set_placement(std::int64_t attempt_id, const Placement& placement);
  Cursor cursor_of(std::int64_t attempt_id) const;
  void add_batch(std::int64_t attempt_id, const Batch& batch);
  void conclude(std::int64_t attempt_id, const Conclusion& conclusion);

  std::vector<Event> events_of(std::int64_t attempt_id) const;  // In order of time.
  // There is at least one, though it may be empty.
  Curves curves_of(std::int64_t attempt_id) const;
  std::vector<LogFrame> frames_of(std::int64_t attempt_id, std::int64_t from_line = 1,
                                  int limit = -1) const;  // From the one that holds it.

  // What agents and daemons saw of an attempt: observations.cpp.

  Pace pace_of(std::int64_t attempt_id) const;
  void set_pace(std::int64_t attempt_id, const Pace& pace);
  // Of the job's latest passes on its branch, or if it has none there, on any.
  std::vector<Pace> earlier_paces(std::int64_t job_id, int limit) const;
  std::vector<Event> samples_of(std::int64_t attempt_id) const;  // In order of time.
  using MessagesByNode = std::map<int, std::vector<NodeMessage>>;
  void set_kernel_messages(std::int64_t attempt_id, const MessagesByNode& messages);
  MessagesByNode kernel_messages_of(std::int64_t attempt_id) const;
  std::optional<Environment> environment_of(std::int64_t attempt_id) const;

  // What earlier pipelines teach: history.cpp. Any pipeline but a pull request's is a visit to its hosts.

  std::vector<Visit> visits_since(Time since) const;  // Oldest first.
  void note_exclusion(std::int64_t pipeline_id, const Exclusion& exclusion);
  std::optional<std::string> last_commit(const std::string& project, const std::string& scope) const;
  // How long its latest passes took, in this scope and at this size.
  std::vector<std::chrono::microseconds> passing_times(const Plan& plan, const PlannedJob& job, int limit) const;

  // Diagnoses across pipelines: diagnoses.cpp.

  // The jobs of this pipeline and of its branch's history, from position `first` to `last`.
  std::vector<JobOutcome> history_of(std::int64_t pipeline_id, std::int64_t first, std::int64_t last) const;
  // The latest that is kept of that history, up to a position, or an empty one.
  Ledger ledger_for(std::int64_t pipeline_id, std::int64_t up_to) const;
  // `make` runs inside the transaction, so that nothing that it reads can change before its result is kept.
  void keep_ledger(const Pipeline& pipeline, const std::function<Ledger()>& make);
  std::vector<std::int64_t> pipelines_with_diagnoses() const;
  void replace_diagnosis(std::int64_t attempt_id, const Diagnosis& diagnosis);

  // One job across pipelines: runs.cpp.

  std::vector<Run> runs(const RunQuery& query) const;  // Newest first.
  // The newest in the branch's history that passed, failed or was blocked, in a run of any part of a scope.
  std::optional<JobPlace> latest_result(const std::string& project, const std::string& branch,
                                        const std::optional<std::string>& scope, const JobKey& key) const;
  // Those at any of these commits, whatever their branch and purpose. Oldest first.
  std::vector<Run> runs_at(const BisectionGoal& goal, const std::vector<std::string>& commits) const;
  std::optional<Job> job(std::int64_t job_id) const;
  std::int64_t pipeline_of_job(std::int64_t job_id) const;
  // How many nights this branch has had after a pipeline.
  int runs_since(const std::string& project, const std::string& scope, const std::string& branch,
                 std::int64_t pipeline_id) const;
  void add_acceptance(const Acceptance& acceptance);
  std::vector<Acceptance> acceptances() const;  // Newest first.
  // On this pipeline's branch and scope, and of no later run. It has only its job's id, its run and its time.
  std::optional<Acceptance> latest_acceptance(const Pipeline& pipeline, const JobKey& key) const;

  // Metrics over the nights: series.cpp.

  // Those of one job on the pipeline's branch and scope, each with its last `limit` points up to that pipeline.
  std::vector<Series> series_of(const Pipeline& pipeline, const JobKey& key, int limit) const;

  // quarantines.cpp

  std::int64_t add_quarantine(const Quarantine& quarantine);  // It lifts any other of its job, signature and branch.
  void lift_quarantine(std::int64_t id, Time now);
  std::vector<Quarantine> quarantines() const;  // Oldest first, with those that have ended.

  // bisections.cpp

  std::int64_t add_bisection(const Bisection& bisection);
  void update_bisection(const Bisection& bisection);
  std::vector<Bisection> bisections() const;  // Oldest first.
  std::vector<Pipeline> pipelines_of(const Bisection& bisection) const;

 private:
  std::int64_t intern(const std::string& text);
  void add_points(std::int64_t attempt_id, const Measurements& measurements);
  std::vector<Exclusion> exclusions_of(const Pipeline& pipeline) const;

  Store(StateDir state, Database database) : state_(std::move(state)), database_(std::move(database)) {}

  std::vector<Pipeline> read_pipelines(const char* condition, std::int64_t value, bool has_jobs = true) const;
  bool is_abandoned(std::int64_t pipeline_id) const;
  // `column` is pipeline_id or jobs.id, here and below.
  std::vector<Job> read_jobs(const char* column, std::int64_t id) const;
  void add_steps(std::int64_t attempt_id, const std::vector<RankStep>& steps);

  // observations.cpp
  void add_observations(std::int64_t attempt_id, const Batch& batch);
  std::map<std::int64_t, Usage> usage_by_attempt(const char* column, std::int64_t id) const;

  // probe_results.cpp
  void add_probe_results(std::int64_t attempt_id, const std::vector<ProbeResult>& results);
  std::map<std::int64_t, std::vector<ProbeResult>> probe_results_by_attempt(const char* column, std::int64_t id) const;

  StateDir state_;
  Database database_;
};

}  // namespace meshci::store
