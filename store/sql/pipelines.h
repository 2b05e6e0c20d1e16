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
  Added add(const NewPipeline& pipeline);
  void request_cancel(std::int64_t pipeline_id, Time now);
  void end(std::int64_t id, PipelineStatus status, Time now);

  std::optional<Pipeline> find(std::int64_t id) const;
  std::optional<PipelineHeader> header(std::int64_t id) const;
  // These two read only some of a pipeline's jobs, each with the quarantines that held when it began.
  std::optional<Job> job_named(const PipelineHeader& pipeline, const std::string& name) const;
  std::vector<Job> jobs_in(const PipelineHeader& pipeline, const std::vector<std::int64_t>& job_ids) const;
  std::vector<Pipeline> running() const;  // Oldest first.
  std::vector<Pipeline> of_bisection(const Bisection& bisection) const;

 private:
  std::vector<Pipeline> read(const char* condition, std::int64_t value, bool has_jobs = true) const;
  bool is_abandoned(std::int64_t pipeline_id) const;
};

}  // namespace meshci::store
