#include <fmt/core.h>

#include "store/sql/observations.h"

namespace meshci::store {
namespace {

// They are read with every pipeline, so a job that prints them in a loop must not be able to add them without end.
constexpr std::int64_t kMostResultsAnAttempt = 100;

}  // namespace

void Observations::add_probe_results(std::int64_t attempt_id, const std::vector<ProbeResult>& results) {
  std::int64_t count = 0;
  if (Statement row = database_.query("SELECT count(*) FROM probe_results WHERE attempt_id = ?", attempt_id);
      row.step()) {
    row.read(count);
  }
  Statement add_metric =
      database_.query("INSERT INTO probe_metrics (result_id, position, name, value) VALUES (?, ?, ?, ?)");
  for (const ProbeResult& result : results) {
    if (++count > kMostResultsAnAttempt) return;
    const std::int64_t id =
        database_.insert("INSERT INTO probe_results (attempt_id, probe, backend, passed) VALUES (?, ?, ?, ?)",
                         attempt_id, result.probe, result.backend, static_cast<int>(result.passed));
    int position = 0;
    for (const auto& [name, value] : result.numbers) add_metric.bind(id, position++, name, value).step();
  }
}

std::map<std::int64_t, std::vector<ProbeResult>> Observations::probe_results_by_attempt(const char* column,
                                                                                        std::int64_t id) const {
  Statement row = database_.query(
      fmt::format("SELECT attempt_id, r.id, probe, backend, passed FROM jobs JOIN attempts a ON job_id = jobs.id "
                  "JOIN probe_results r ON attempt_id = a.id WHERE {} = ? ORDER BY r.id",
                  column),
      id);
  Statement metric = database_.query("SELECT name, value FROM probe_metrics WHERE result_id = ? ORDER BY position");
  std::map<std::int64_t, std::vector<ProbeResult>> results;
  for (std::int64_t attempt_id = 0, result_id = 0; row.step();) {
    ProbeResult result;
    row.read(attempt_id, result_id, result.probe, result.backend, result.passed);
    for (metric.bind(result_id); metric.step();) {
      auto& [name, value] = result.numbers.emplace_back();
      metric.read(name, value);
    }
    results[attempt_id].push_back(std::move(result));
  }
  return results;
}

}  // namespace meshci::store
