#pragma once

#include "common/core/incident.h"
#include "common/core/pipeline.h"
#include "store/sql/tables.h"

namespace meshci::store {

// Jobs, each with its attempts.
class Jobs : public Tables {
 public:
  std::optional<Job> find(std::int64_t job_id) const;
  std::vector<Job> of_pipeline(std::int64_t pipeline_id) const { return read("pipeline_id", pipeline_id); }
  std::int64_t pipeline_of(std::int64_t job_id) const;
  Work work_of(std::int64_t job_id) const;
  std::vector<std::string> step_patterns_of(std::int64_t job_id) const;  // This does not read its golden file.

  // The jobs that have been run again since a pipeline, at its commit and for its purpose, each with its latest run.
  std::vector<Retry> retries_after(std::int64_t pipeline_id) const;

  void cancel(std::int64_t job_id);
  void skip(std::int64_t job_id, const std::string& reason);
  void withhold(std::int64_t job_id, JobStatus status, Withheld why, const std::string& reason);

 private:
  // `column` is pipeline_id or jobs.id.
  std::vector<Job> read(const char* column, std::int64_t id) const;
};

}  // namespace meshci::store
