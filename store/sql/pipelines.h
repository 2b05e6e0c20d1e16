#pragma once

#include "common/core/bisection.h"
#include "common/core/pipeline.h"
#include "store/sql/tables.h"

namespace meshci::store {

// Pipelines, each with its jobs and their attempts.
class Pipelines : public Tables {
 public:
  struct Added {
    std::int64_t id = 0;
    platform::Descriptor attendance;  // Held from before anyone can see the pipeline, so it never looks abandoned.
  };
  Added add(const Pipeline& pipeline);
  void request_cancel(std::int64_t pipeline_id, Time now);
  void end(std::int64_t id, PipelineStatus status, Time now);

  std::optional<Pipeline> find(std::int64_t id) const;
  // Without its jobs, or with only the one of this name, if it has that.
  std::optional<Pipeline> with_job(std::int64_t id, const std::optional<std::string>& job) const;
  Pipeline with_jobs(Pipeline pipeline, const std::vector<std::int64_t>& job_ids) const;
  std::vector<Pipeline> running() const;  // Oldest first.
  std::vector<Pipeline> of_bisection(const Bisection& bisection) const;

 private:
  std::vector<Pipeline> read(const char* condition, std::int64_t value, bool has_jobs = true) const;
  bool is_abandoned(std::int64_t pipeline_id) const;
};

}  // namespace meshci::store
