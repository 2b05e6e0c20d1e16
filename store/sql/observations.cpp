#include "store/sql/observations.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/json.h"

namespace meshci::store {
namespace {

using std::chrono::seconds;

constexpr const char* kPaceColumns =
    "active_at, advanced_at, bytes_moved, has_stepped, finished_nodes, longest_startup_silence, longest_silence, "
    "longest_stepless, asked_at, answers, stopped_at";

// Another scope may run the same recipe for far fewer steps, and never reach its slow parts.
constexpr const char* kEarlierPaces = R"sql(
SELECT {} FROM history p CROSS JOIN jobs j INDEXED BY jobs_by_recipe ON pipeline_id = p.id
CROSS JOIN attempts ON job_id = j.id AND attempts.status = 'passed' CROSS JOIN paces ON attempt_id = attempts.id
WHERE recipe = ?1 AND variant IS ?2 AND cluster = ?3 AND project = ?4 AND scope = ?5 AND dirty <= ?6 {} DESC LIMIT ?8
)sql";

// max() is NULL if either value is.
constexpr const char* kRaiseUsage = R"sql(
INSERT INTO usages (attempt_id, peak_host_mem_gib, peak_gpu_mem_gib, peak_gpu_temperature_c) VALUES (?1, ?2, ?3, ?4)
ON CONFLICT DO UPDATE SET
  peak_host_mem_gib = coalesce(max(peak_host_mem_gib, ?2), peak_host_mem_gib, ?2),
  peak_gpu_mem_gib = coalesce(max(peak_gpu_mem_gib, ?3), peak_gpu_mem_gib, ?3),
  peak_gpu_temperature_c = coalesce(max(peak_gpu_temperature_c, ?4), peak_gpu_temperature_c, ?4)
)sql";

// Of ranks that are equally full, the lowest is named, in whatever order the nodes are read.
constexpr const char* kRaiseFullestRank = R"sql(
UPDATE usages SET peak_allocated_gib = ?3, fullest_rank = ?2
WHERE attempt_id = ?1 AND (peak_allocated_gib IS NULL OR (peak_allocated_gib, ?2) < (?3, fullest_rank))
)sql";

Pace read_pace(const Statement& row) {
  Pace pace;
  std::int64_t startup = 0;
  std::int64_t silence = 0;
  std::int64_t stepless = 0;
  row.read(pace.active_at, pace.advanced_at, pace.bytes_moved, pace.has_stepped, pace.finished_nodes, startup, silence,
           stepless, pace.asked_at, pace.answers, pace.stopped_at);
  pace.longest_startup_silence = seconds(startup);
  pace.longest_silence = seconds(silence);
  pace.longest_stepless = seconds(stepless);
  return pace;
}

Usage usage_in(const Batch& batch) {
  Usage usage;
  const auto raise = [](std::optional<double>& peak, std::optional<double> value) { peak = std::max(peak, value); };
  for (const Event& event : batch.samples) {
    const auto& sample = std::get<Sample>(event.fact);
    raise(usage.peak_host_mem_gib, sample.host_mem_gib);
    for (const GpuSample& gpu : sample.gpus) {
      raise(usage.peak_gpu_mem_gib, gpu.mem_gib);
      raise(usage.peak_gpu_temperature_c, gpu.temperature_c);
    }
  }
  // The kernel's own figure has the spikes that fall between samples.
  for (const Event& event : batch.events) {
    const auto* exited = std::get_if<ProcessExited>(&event.fact);
    if (exited != nullptr) raise(usage.peak_host_mem_gib, exited->peak_mem_gib);
  }
  return usage;
}

}  // namespace

Pace Observations::pace_of(std::int64_t attempt_id) const {
  Statement row = database_.query(fmt::format("SELECT {} FROM paces WHERE attempt_id = ?", kPaceColumns), attempt_id);
  return row.step() ? read_pace(row) : Pace{};
}

void Observations::set_pace(std::int64_t attempt_id, const Pace& pace) {
  database_.run(
      fmt::format("REPLACE INTO paces (attempt_id, {}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", kPaceColumns),
      attempt_id, pace.active_at, pace.advanced_at, pace.bytes_moved, static_cast<int>(pace.has_stepped),
      pace.finished_nodes, pace.longest_startup_silence.count(), pace.longest_silence.count(),
      pace.longest_stepless.count(), pace.asked_at, pace.answers, pace.stopped_at);
}

std::vector<Pace> Observations::earlier_paces(std::int64_t job_id, int limit) const {
  JobKey key;
  std::string project;
  std::string scope;
  std::string branch;
  int dirty = 0;
  Statement job = database_.query(
      "SELECT recipe, variant, cluster, project, scope, branch, dirty FROM jobs j "
      "JOIN pipelines p ON p.id = pipeline_id WHERE j.id = ?",
      job_id);
  if (job.step()) job.read(key.recipe, key.variant, key.cluster, project, scope, branch, dirty);
  std::vector<Pace> paces;
  for (const char* order : {"AND branch = ?7 ORDER BY position", "ORDER BY p.created_at"}) {
    Statement row = database_.query(fmt::format(kEarlierPaces, kPaceColumns, order), key.recipe, key.variant,
                                    key.cluster, project, scope, dirty, branch, limit);
    while (row.step()) paces.push_back(read_pace(row));
    if (!paces.empty()) break;
  }
  return paces;
}

void Observations::add(std::int64_t attempt_id, const Batch& batch) {
  if (!batch.probe_results.empty()) add_probe_results(attempt_id, batch.probe_results);
  if (batch.pace) set_pace(attempt_id, *batch.pace);
  if (batch.environment) {
    database_.run("UPDATE attempts SET environment_id = ? WHERE id = ?", intern(encode(*batch.environment)),
                  attempt_id);
  }
  for (const Event& event : batch.samples) {
    database_.run("INSERT INTO samples (attempt_id, node, number, time, fact) VALUES (?, ?, ?, ?, ?)", attempt_id,
                  event.node, event.number, event.time, encode_fact(event.fact));
  }
  if (const Usage usage = usage_in(batch); usage.peak_host_mem_gib) {
    database_.run(kRaiseUsage, attempt_id, usage.peak_host_mem_gib, usage.peak_gpu_mem_gib,
                  usage.peak_gpu_temperature_c);
  }
  for (const Event& event : batch.samples) {
    for (const RankPeak& peak : std::get<Sample>(event.fact).rank_peaks) add_rank_peak(attempt_id, peak);
  }
}

void Observations::add_rank_peak(std::int64_t attempt_id, const RankPeak& peak) {
  database_.run(kRaiseFullestRank, attempt_id, peak.rank, peak.allocated_gib);
  if (!peak.rank) return;
  database_.run("REPLACE INTO rank_peaks (attempt_id, rank, allocated_gib) VALUES (?, ?, ?)", attempt_id, *peak.rank,
                peak.allocated_gib);
}

std::map<int, double> Observations::rank_peaks_of(std::int64_t attempt_id) const {
  Statement row = database_.query("SELECT rank, allocated_gib FROM rank_peaks WHERE attempt_id = ?", attempt_id);
  std::map<int, double> peaks;
  int rank = 0;
  for (double gib = 0; row.step(); peaks[rank] = gib) row.read(rank, gib);
  return peaks;
}

std::map<std::int64_t, Usage> Observations::usage_by_attempt(const char* column, std::int64_t id) const {
  Statement row = database_.query(
      fmt::format("SELECT attempt_id, peak_host_mem_gib, peak_gpu_mem_gib, peak_gpu_temperature_c, peak_allocated_gib, "
                  "fullest_rank FROM jobs "
                  "JOIN attempts ON job_id = jobs.id JOIN usages ON attempt_id = attempts.id WHERE {} = ?",
                  column),
      id);
  std::map<std::int64_t, Usage> usages;
  for (std::int64_t attempt_id = 0; row.step();) {
    Usage usage;
    row.read(attempt_id, usage.peak_host_mem_gib, usage.peak_gpu_mem_gib, usage.peak_gpu_temperature_c,
             usage.peak_allocated_gib, usage.fullest_rank);
    usages[attempt_id] = usage;
  }
  return usages;
}

std::vector<Event> Observations::samples_of(std::int64_t attempt_id) const {
  Statement row = database_.query(
      "SELECT node, number, time, fact FROM samples WHERE attempt_id = ? ORDER BY time, node, number", attempt_id);
  std::vector<Event> samples;
  for (std::string fact; row.step();) {
    Event& event = samples.emplace_back();
    row.read(event.node, event.number, event.time, fact);
    event.fact = decode_fact(EventKind::sample, fact);
  }
  return samples;
}

void Observations::set_kernel_messages(std::int64_t attempt_id, const MessagesByNode& messages) {
  Transaction transaction(database_);
  database_.run("DELETE FROM kernel_messages WHERE attempt_id = ?", attempt_id);
  Statement add =
      database_.query("INSERT INTO kernel_messages (attempt_id, node, position, time, text) VALUES (?, ?, ?, ?, ?)");
  for (const auto& [node, of_node] : messages) {
    int position = 0;
    for (const NodeMessage& message : of_node)
      add.bind(attempt_id, node, position++, message.time, message.text).step();
  }
  transaction.commit();
}

MessagesByNode Observations::kernel_messages_of(std::int64_t attempt_id) const {
  Statement row = database_.query(
      "SELECT node, time, text FROM kernel_messages WHERE attempt_id = ? ORDER BY node, position", attempt_id);
  MessagesByNode messages;
  for (int node = 0; row.step();) {
    NodeMessage message;
    row.read(node, message.time, message.text);
    messages[node].push_back(std::move(message));
  }
  return messages;
}

std::optional<Environment> Observations::environment_of(std::int64_t attempt_id) const {
  Statement row = database_.query(
      "SELECT text FROM attempts JOIN texts ON texts.id = environment_id WHERE attempts.id = ?", attempt_id);
  if (!row.step()) return std::nullopt;
  std::string text;
  row.read(text);
  return decode<Environment>(text);
}

}  // namespace meshci::store
