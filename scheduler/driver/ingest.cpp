#include <algorithm>

#include "common/core/text.h"
#include "common/logs/log_file.h"
#include "common/logs/mask.h"
#include "common/logs/spool.h"
#include "common/logs/steps.h"
#include "scheduler/driver/attempt_steps.h"
#include "scheduler/policy/stall.h"
#include "scheduler/workspace/workspace.h"

namespace meshci::driver {
namespace {

void collect_steps(const logs::Line& line, const JobPlan& job, const logs::StepReader& reader, store::Batch& batch) {
  reader.for_each_step(line, job.gpus_per_node,
                       [&](const logs::PrintedStep& step, const std::string& /*text*/, int rank) {
                         const auto counted = logs::count_step(step, rank, job.has_phases, batch.cursor.step_counts);
                         if (!counted) return;
                         if (counted->replaces_earlier) {
                           std::erase_if(batch.steps, [](const auto& one) { return !one.step.has_non_finite_loss(); });
                           batch.replaces_steps = true;
                         }
                         batch.steps.push_back({rank, counted->step, counted->phase});
                       });
}

// The whole lines that the set-up lines and the engine have printed since the last look, up to a limit in all.
std::string new_batch_output(const AttemptDir& dir, store::Cursor& cursor) {
  constexpr std::int64_t kMostBytes = 4 << 20;
  constexpr int kAsNode = -1;
  std::int64_t& offset = cursor.spool_offsets[kAsNode];
  std::string text = platform::read_range(dir.batch_output(), offset, kMostBytes - offset).value_or("");
  text.erase(text.rfind('\n') + 1);
  offset += std::ssize(text);
  return text;
}

// They are added as notes, since no rank printed them. What the engine says of meshci's own cancel must not pass for
// the job's output.
void add_notes(std::string_view text, Time now, logs::FrameBuilder& frame) {
  for (const std::string_view line : split(text, '\n')) frame.add({.time = now, .is_note = true, .text = line});
}

void add_node_record(const store::Store& store, const Job& job, int node, const CodeRecord& record,
                     store::Batch& batch) {
  if (!batch.code) batch.code = store.code_records.so_far(job.last_attempt()->id).value_or(store::NodeRecords());
  batch.code->record.add(record);
  batch.code->has_sent.resize(job.plan.nodes);
  batch.code->has_sent[node] = true;
}

void sort_into(store::Batch& batch, std::vector<Event> events, const store::Store& store, const Job& job) {
  for (Event& event : events) {
    if (const auto* environment = std::get_if<Environment>(&event.fact)) {
      batch.environment = *environment;
    } else if (const auto* record = std::get_if<CodeRecord>(&event.fact)) {
      add_node_record(store, job, event.node, *record, batch);
    } else if (event.kind() != EventKind::output && event.kind() != EventKind::busy) {
      (event.kind() == EventKind::sample ? batch.samples : batch.events).push_back(std::move(event));
    }
  }
}

}  // namespace

Ingested ingest(const store::Store& store, const Pipeline& pipeline, const Job& job, const AttemptDir& dir, Time now,
                const std::stop_token& dropped) {
  const Attempt& attempt = *job.last_attempt();
  store::Batch batch{.cursor = store.attempts.cursor_of(attempt.id)};
  // A spool of which nothing has been read may have been absent at the last look.
  const auto is_unread = [](const auto& entry) { return entry.second == 0; };
  if (batch.cursor.spool_offsets.empty() || std::ranges::any_of(batch.cursor.spool_offsets, is_unread))
    platform::revalidate_folder(dir.path);
  std::vector<Event> events;
  std::string batch_output = attempt.engine_job.id ? new_batch_output(dir, batch.cursor) : "";
  bool has_new = !batch_output.empty();
  bool has_more = false;
  for (int node = 0; node < job.plan.nodes; ++node) {
    std::int64_t& offset = batch.cursor.spool_offsets[node];
    logs::SpoolBatch read = logs::read_spool(dir.spool(node), node, offset);
    has_new = has_new || read.next_offset > offset;
    has_more = has_more || read.has_more;
    offset = read.next_offset;
    const auto old_end = static_cast<std::ptrdiff_t>(events.size());
    std::ranges::move(read.events, std::back_inserter(events));
    std::ranges::inplace_merge(events, events.begin() + old_end, {}, &Event::time);
  }
  if (!has_new) return {};
  const logs::Mask mask(workspace::secrets_of(store.state(), pipeline, job));
  mask.apply(batch_output);
  for (Event& event : events) mask.apply(event);

  // The log is stored even if the job's patterns cannot be used. conclusion_of then fails the attempt.
  const auto reader = logs::StepReader::with(store.jobs.step_patterns_of(job.id)).value_or(logs::StepReader());
  logs::FrameBuilder frame(batch.cursor.last_frame);
  const bool is_set_up = batch.cursor.last_frame.lines == 0;
  if (is_set_up) add_notes(batch_output, now, frame);
  for (Event& event : events) {
    logs::for_each_line(event, job.plan.nodes, job.plan.gpus_per_node, [&](const logs::Line& line) {
      const std::int64_t number = frame.add(line);
      if (event.log_line == 0) event.log_line = number;
      collect_steps(line, job.plan, reader, batch);
      if (line.is_note) return;
      if (auto result = logs::parse_probe_result(line.text)) batch.probe_results.push_back(std::move(*result));
    });
  }
  batch.pace = policy::pace_after(store.observations.pace_of(attempt.id), events, !batch.steps.empty(), now);
  sort_into(batch, std::move(events), store, job);
  if (!is_set_up) add_notes(batch_output, now, frame);
  if (dropped.stop_requested()) return {};  // Another driver may have added to the log since.
  // The log first: if the driver dies in between, the next one writes the same lines to the same place.
  batch.has_new_frame = !frame.empty();
  if (batch.has_new_frame) batch.cursor.last_frame = frame.write_to(store.state().log(attempt.key));
  return {std::move(batch), has_more};
}

}  // namespace meshci::driver
