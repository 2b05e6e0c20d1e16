#include "store/sql/attempts.h"

#include "common/core/json.h"
#include "store/sql/observations.h"

namespace meshci::store {
namespace {

// When several ranks print one step, its memory is the highest of theirs. Its other numbers are those of one rank: any
// whose loss is not finite, or else the lowest that has a loss. So the result does not depend on who printed first.
// Text sorts above every number, which puts 'NaN' beside the infinities in these comparisons.
constexpr const char* kAddStep = R"sql(
INSERT INTO steps (attempt_id, step, phase, loss_rank, loss, grad_norm, lr, mem_gib, tps, seconds)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET
  loss_rank = excluded.loss_rank, loss = excluded.loss, grad_norm = excluded.grad_norm, lr = excluded.lr,
  tps = excluded.tps, seconds = excluded.seconds
WHERE (coalesce(excluded.loss NOT BETWEEN -1e308 AND 1e308, -1), -excluded.loss_rank)
   >= (coalesce(loss NOT BETWEEN -1e308 AND 1e308, -1), -loss_rank)
)sql";
constexpr const char* kRaiseMemory =
    "UPDATE steps SET mem_gib = ?4 WHERE attempt_id = ?1 AND step = ?2 AND phase = ?3 "
    "AND (mem_gib IS NULL OR mem_gib < ?4)";

std::map<int, std::int64_t> read_offsets(Statement row) {
  std::map<int, std::int64_t> offsets;
  for (std::pair<int, std::int64_t> entry; row.step(); offsets.insert(entry)) row.read(entry.first, entry.second);
  return offsets;
}

std::map<int, StepCount> read_step_counts(Statement row) {
  std::map<int, StepCount> counts;
  for (int rank = 0; row.step();) {
    StepCount count;
    row.read(rank, count.phase, count.last, count.unnumbered, count.epoch, count.batch, count.form);
    counts.emplace(rank, count);
  }
  return counts;
}

std::vector<LogFrame> read_frames(Statement row) {
  std::vector<LogFrame> frames;
  while (row.step()) {
    LogFrame& frame = frames.emplace_back();
    row.read(frame.offset, frame.size, frame.first_line, frame.lines);
  }
  return frames;
}

}  // namespace

std::int64_t Attempts::add_all(const ByJob& attempts) {
  Transaction transaction(database_);
  std::int64_t id = 0;
  for (const auto& [job_id, attempt] : attempts) {
    id = database_.insert(
        "INSERT INTO attempts (job_id, number, key, status, placement, created_at, slurm, boot, uptime) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        job_id, attempt.number, attempt.key, attempt.status, encode(attempt.placement), attempt.created_at,
        encode(attempt.engine_job), attempt.created_uptime.boot, attempt.created_uptime.length.count());
    database_.run("UPDATE jobs SET status = ? WHERE id = ?", JobStatus::running, job_id);
  }
  transaction.commit();
  return id;
}

void Attempts::mark_started(std::int64_t attempt_id, Time now) {
  const Unsynced unsynced(database_);  // If this is lost, the attempt is submitted again, and finds its claims.
  database_.run("UPDATE attempts SET status = ?, started_at = ? WHERE id = ?", AttemptStatus::running, now, attempt_id);
}

void Attempts::update(const Attempt& attempt) {
  database_.run(
      "UPDATE attempts SET status = ?, placement = ?, started_at = ?, slurm = ?, doubted_since = ? WHERE id = ?",
      attempt.status, encode(attempt.placement), attempt.started_at, encode(attempt.engine_job), attempt.doubted_since,
      attempt.id);
}

void Attempts::mark_killed(std::int64_t attempt_id) {
  database_.run("UPDATE attempts SET killed = 1 WHERE id = ?", attempt_id);
}

void Attempts::set_placement(std::int64_t attempt_id, const Placement& placement) {
  database_.run("UPDATE attempts SET placement = ? WHERE id = ?", encode(placement), attempt_id);
}

bool Attempts::has_ended(const std::string& key) const {
  return database_
      .query(
          "SELECT 1 FROM attempts JOIN jobs ON jobs.id = job_id JOIN pipelines ON pipelines.id = pipeline_id "
          "WHERE attempts.key = ? AND attempts.ended_at IS NOT NULL AND copied_from IS NULL",
          key)
      .step();
}

Cursor Attempts::cursor_of(std::int64_t attempt_id) const {
  const Transaction snapshot(database_, Transaction::Kind::read);
  const std::vector<LogFrame> last =
      read_frames(database_.query("SELECT file_offset, size, first_line, lines FROM log_frames WHERE attempt_id = ? "
                                  "ORDER BY first_line DESC LIMIT 1",
                                  attempt_id));
  return {read_offsets(database_.query("SELECT node, file_offset FROM spool_offsets WHERE attempt_id = ?", attempt_id)),
          read_step_counts(database_.query(
              "SELECT rank, phase, last, unnumbered, epoch, batch, form FROM step_counts WHERE attempt_id = ?",
              attempt_id)),
          last.empty() ? LogFrame{} : last.front()};
}

void Attempts::add_batch(std::int64_t attempt_id, const Batch& batch) {
  const Unsynced unsynced(database_);  // The spools are kept until the conclusion is on the disk.
  Transaction transaction(database_);
  Statement add_event = database_.query(
      "INSERT INTO events (attempt_id, node, number, time, kind, fact, log_line) VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const Event& event : batch.events) {
    add_event.bind(attempt_id, event.node, event.number, event.time, event.kind(), encode_fact(event.fact),
                   event.log_line);
    add_event.step();
  }
  if (batch.replaces_steps) {
    // A loss that is not finite counts in whatever form it was printed.
    database_.run("DELETE FROM steps WHERE attempt_id = ? AND coalesce(loss BETWEEN -1e308 AND 1e308, 1)", attempt_id);
    database_.run("DELETE FROM step_counts WHERE attempt_id = ?", attempt_id);
    database_.run(
        "UPDATE attempts SET step_count = (SELECT count(*) FROM steps WHERE attempt_id = ?1), "
        "peak_mem_gib = NULL WHERE id = ?1",
        attempt_id);
  }
  if (!batch.steps.empty()) add_steps(attempt_id, batch.steps);
  Observations{*this}.add(attempt_id, batch);
  if (batch.code) CodeRecords{*this}.set(attempt_id, *batch.code);

  const auto& [offsets, step_counts, frame] = batch.cursor;
  Statement set_offset = database_.query("REPLACE INTO spool_offsets (attempt_id, node, file_offset) VALUES (?, ?, ?)");
  for (const auto& [node, offset] : offsets) set_offset.bind(attempt_id, node, offset).step();
  if (!batch.steps.empty()) {
    Statement set_count = database_.query(
        "REPLACE INTO step_counts (attempt_id, rank, phase, last, unnumbered, epoch, batch, form) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    for (const auto& [rank, count] : step_counts)
      set_count.bind(attempt_id, rank, count.phase, count.last, count.unnumbered, count.epoch, count.batch, count.form)
          .step();
  }
  if (batch.has_new_frame) {
    database_.run("INSERT INTO log_frames (attempt_id, file_offset, size, first_line, lines) VALUES (?, ?, ?, ?, ?)",
                  attempt_id, frame.offset, frame.size, frame.first_line, frame.lines);
  }
  transaction.commit();
}

void Attempts::add_steps(std::int64_t attempt_id, const std::vector<RankStep>& steps) {
  Statement is_known = database_.query("SELECT 1 FROM steps WHERE attempt_id = ? AND step = ? AND phase = ?");
  Statement add_step = database_.query(kAddStep);
  Statement raise_memory = database_.query(kRaiseMemory);
  // The summary is kept up as steps come, since counting them anew would cost more with each one.
  std::int64_t new_steps = 0;
  std::optional<double> peak;
  for (const auto& [rank, step, phase] : steps) {
    if (!is_known.bind(attempt_id, step.number, phase).step()) ++new_steps;
    add_step
        .bind(attempt_id, step.number, phase, rank, step.loss, step.grad_norm, step.lr, step.mem_gib, step.tps,
              step.seconds)
        .step();
    if (step.mem_gib && std::isfinite(*step.mem_gib)) {
      raise_memory.bind(attempt_id, step.number, phase, step.mem_gib).step();
      peak = std::max(peak, step.mem_gib);
    }
  }
  database_.run(
      "UPDATE attempts SET step_count = step_count + ?2, peak_mem_gib = coalesce(max(peak_mem_gib, ?3), peak_mem_gib, "
      "?3), "
      "last_loss = (SELECT loss FROM steps WHERE attempt_id = ?1 AND loss IS NOT NULL "
      "ORDER BY step DESC, phase DESC LIMIT 1) "
      "WHERE id = ?1",
      attempt_id, new_steps, peak);
}

void Attempts::conclude(std::int64_t attempt_id, const Conclusion& conclusion) {
  Transaction transaction(database_);
  const auto diagnosis = conclusion.diagnosis ? std::optional(encode(*conclusion.diagnosis)) : std::nullopt;
  database_.run("UPDATE attempts SET status = ?, ended_at = ?, findings = ?, diagnosis = ? WHERE id = ?",
                conclusion.status, conclusion.ended_at, encode(conclusion.findings), diagnosis, attempt_id);
  database_.run("UPDATE jobs SET status = ? WHERE id = (SELECT job_id FROM attempts WHERE id = ?)",
                conclusion.job_status, attempt_id);
  add_points(attempt_id, conclusion.measurements);
  database_.run("DELETE FROM spool_offsets WHERE attempt_id = ?", attempt_id);
  database_.run("DELETE FROM step_counts WHERE attempt_id = ?", attempt_id);
  transaction.commit();
}

std::vector<Event> Attempts::events_of(std::int64_t attempt_id) const {
  Statement row = database_.query(
      "SELECT node, number, time, log_line, kind, fact FROM events WHERE attempt_id = ? ORDER BY time, node, number",
      attempt_id);
  std::vector<Event> events;
  EventKind kind{};
  for (std::string fact; row.step();) {
    Event& event = events.emplace_back();
    row.read(event.node, event.number, event.time, event.log_line, kind, fact);
    event.fact = decode_fact(kind, fact);
  }
  return events;
}

Curves Attempts::curves_of(std::int64_t attempt_id) const {
  Statement row = database_.query(
      "SELECT phase, step, loss, grad_norm, lr, mem_gib, tps, seconds FROM steps WHERE attempt_id = ? ORDER BY step",
      attempt_id);
  Curves curves(1);
  for (int phase = 0; row.step();) {
    Step step;
    row.read(phase, step.number, step.loss, step.grad_norm, step.lr, step.mem_gib, step.tps, step.seconds);
    if (phase >= std::ssize(curves)) curves.resize(phase + 1);
    curves[phase].push_back(step);
  }
  return curves;
}

std::vector<LogFrame> Attempts::frames_of(std::int64_t attempt_id, std::int64_t from_line, int limit) const {
  return read_frames(database_.query(R"sql(
SELECT file_offset, size, first_line, lines FROM log_frames WHERE attempt_id = ?1 AND first_line + lines > ?2
AND first_line >= (SELECT coalesce(max(first_line), 0) FROM log_frames WHERE attempt_id = ?1 AND first_line <= ?2)
ORDER BY first_line LIMIT ?3
)sql",
                                     attempt_id, from_line, limit));
}

}  // namespace meshci::store
