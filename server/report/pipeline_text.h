#pragma once

#include <string>
#include <vector>

#include "common/core/history.h"
#include "common/core/pipeline.h"
#include "server/report/tally.h"
#include "server/report/text.h"
#include "store/sql/store.h"

namespace meshci::report {

// How the reader calls meshci, so that the commands in a report can be pasted.
struct Invocation {
  std::string program = "meshci";
  std::string state;   // Empty for the default.
  std::string server;  // The service's URL, if the reader goes through a service.

  // `arguments` are quoted here.
  std::string command(const std::vector<std::string>& arguments) const;
};

constexpr const char* kQueueIsPaused = "The service's queue is paused. While that service runs, no job starts.";

// The command that runs the job again as it was, from the project's folder.
std::string reproduce_command(const PipelineHeader& pipeline, const Job& job);

// The status, then what failed and why, once for each incident, then every job.
std::string pipeline_text(const Pipeline& pipeline, const Review& review, const store::Store& store,
                          const Invocation& invocation, Time now, Style style);

// The pipelines are read one at a time, since each may have thousands of jobs.
std::string pipelines_text(const store::Store& store, const std::vector<std::int64_t>& ids, Time now, Style style);

std::string steps_text(const Curves& curves, Style style);

// "nightly", or "nightly (rehearsal)"
std::string scope_text(const Pipeline& pipeline);

// "cuda_oom on rank 2", or the first problem's code. Empty if nothing is wrong.
std::string cause_text(const Job& job);

// How long its last attempt ran, or "-".
std::string duration_text(const Job& job, Time now);

// night_text.cpp: What the driver did about a pipeline's jobs, beyond running them: retries, holds, the budget,
// excluded hosts.

// Empty if the driver did none of those.
std::string night_text(const Pipeline& pipeline, const Invocation& invocation, Style style);

// "passed on retry, after gpu_hardware", or what a job that has not started is waiting for. Often empty.
std::string remark_text(const Job& job);

}  // namespace meshci::report
