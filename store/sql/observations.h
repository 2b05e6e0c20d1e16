#pragma once

#include "common/core/node_report.h"
#include "store/sql/attempts.h"
#include "store/sql/tables.h"

namespace meshci::store {

using MessagesByNode = std::map<int, std::vector<NodeMessage>>;

// What agents and daemons saw of an attempt.
class Observations : public Tables {
 public:
  Pace pace_of(std::int64_t attempt_id) const;
  void set_pace(std::int64_t attempt_id, const Pace& pace);
  // Returns the paces of the job's latest passes on its branch, or on any branch if it has none there.
  std::vector<Pace> earlier_paces(std::int64_t job_id, int limit) const;
  std::vector<Event> samples_of(std::int64_t attempt_id) const;  // In order of time.
  // By rank, the most GiB that PyTorch's allocator held.
  std::map<int, double> rank_peaks_of(std::int64_t attempt_id) const;
  void set_kernel_messages(std::int64_t attempt_id, const MessagesByNode& messages);
  MessagesByNode kernel_messages_of(std::int64_t attempt_id) const;
  std::optional<Environment> environment_of(std::int64_t attempt_id) const;

  // These are for Attempts and Jobs, inside their transactions. `column` is pipeline_id or jobs.id.
  void add(std::int64_t attempt_id, const Batch& batch);
  std::map<std::int64_t, Usage> usage_by_attempt(const char* column, std::int64_t id) const;
  std::map<std::int64_t, std::vector<ProbeResult>> probe_results_by_attempt(const char* column, std::int64_t id) const;

 private:
  void add_rank_peak(std::int64_t attempt_id, const RankPeak& peak);
  void add_probe_results(std::int64_t attempt_id, const std::vector<ProbeResult>& results);  // In probe_results.cpp.
};

}  // namespace meshci::store
