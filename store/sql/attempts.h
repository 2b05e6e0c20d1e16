#pragma once

#include "common/core/event.h"
#include "common/core/history.h"
#include "common/core/log_frame.h"
#include "common/core/pace.h"
#include "store/sql/code_records.h"
#include "store/sql/tables.h"

namespace meshci::store {

// How far a running attempt has been read.
struct Cursor {
  std::map<int, std::int64_t> spool_offsets;  // By node.
  std::map<int, StepCount> step_counts;       // By rank.
  LogFrame last_frame;
};

struct RankStep {
  int rank = 0;
  Step step;  // Its number has been worked out.
  int phase = 0;
};

// What one look at an attempt's spools found. It is stored whole or not at all, so nothing is read twice or lost.
struct Batch {
  Cursor cursor;  // As it is after this batch.
  std::vector<Event> events;
  std::vector<RankStep> steps;
  std::vector<ProbeResult> probe_results;
  bool has_new_frame = false;
  std::vector<Event> samples;
  std::optional<Pace> pace;  // As it is after this batch.
  std::optional<Environment> environment;
  bool replaces_steps = false;      // The steps that are stored already are dropped.
  std::optional<NodeRecords> code;  // As it is after this batch.
};

struct Conclusion {
  AttemptStatus status = AttemptStatus::passed;
  JobStatus job_status = JobStatus::passed;
  Time ended_at;
  std::vector<Finding> findings;
  std::optional<Diagnosis> diagnosis;
  Measurements measurements;  // Each becomes a point of the job's history.
};

// Attempts, and the events, steps and logs that they produce.
class Attempts : public Tables {
 public:
  // The job becomes `running`.
  std::int64_t add(std::int64_t job_id, const Attempt& attempt) { return add_all({{job_id, attempt}}); }
  using ByJob = std::vector<std::pair<std::int64_t, Attempt>>;
  std::int64_t add_all(const ByJob& attempts);  // Returns the id of the last.
  void mark_started(std::int64_t attempt_id, Time now);
  void update(const Attempt& attempt);  // Its status, placement, start, engine job and doubt.
  void mark_killed(std::int64_t attempt_id);
  void set_placement(std::int64_t attempt_id, const Placement& placement);
  // False for an unknown key, and for an attempt of the state directory of which this one is a copy.
  bool has_ended(const std::string& key) const;
  Cursor cursor_of(std::int64_t attempt_id) const;
  void add_batch(std::int64_t attempt_id, const Batch& batch);
  void conclude(std::int64_t attempt_id, const Conclusion& conclusion);

  std::vector<Event> events_of(std::int64_t attempt_id) const;  // In order of time.
  // There is at least one curve, though it may be empty.
  Curves curves_of(std::int64_t attempt_id) const;
  std::vector<LogFrame> frames_of(std::int64_t attempt_id, std::int64_t from_line = 1,
                                  int limit = -1) const;  // The first frame holds `from_line`.

 private:
  void add_steps(std::int64_t attempt_id, const std::vector<RankStep>& steps);
  void add_points(std::int64_t attempt_id, const Measurements& measurements);  // In series.cpp.
};

}  // namespace meshci::store
