#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>

#include "agent/background.h"
#include "agent/ranks/spool_writer.h"
#include "common/core/environment.h"
#include "common/core/launch.h"
#include "common/platform/process.h"

namespace meshci::agent {

// Records a job's Environment: once it is under way, in case the node is lost, and again if its end shows another.
class EnvironmentRecorder {
 public:
  // `rank` is the process that runs `command`.
  EnvironmentRecorder(SpoolWriter& spool, const AttemptDir& dir, const platform::Command& command, pid_t rank);

  // Writes the first record, when there is one. It does not wait.
  void record();

  // Begins the last survey.
  void job_ended() { job_ended_.request_stop(); }
  // Waits at most `limit` for each of its threads.
  bool done(std::chrono::milliseconds limit) const;
  // Ends the threads and their tools, and records what they have found.
  void finish();
  // Once it has finished: whether a Python that the job ran would have imported another commit's code.
  std::optional<AgentFailed> foreign_import() const;

 private:
  struct Findings;

  void write();

  SpoolWriter& spool_;
  std::shared_ptr<Findings> findings_;
  std::optional<Environment> written_;
  std::stop_source job_ended_;
  std::optional<Background> software_;
  std::optional<Background> gpus_;
};

}  // namespace meshci::agent
