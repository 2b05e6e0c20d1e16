#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>

#include "agent/output/spool_writer.h"
#include "agent/system/background.h"
#include "common/core/environment.h"
#include "common/core/launch.h"
#include "common/platform/process.h"

namespace meshci::agent {

// Records a job's Environment early on, in case the node is lost, and again at the end if it has changed.
class EnvironmentRecorder {
 public:
  // `rank` is the process that runs `command`.
  EnvironmentRecorder(SpoolWriter& spool, const AttemptDir& dir, const platform::Command& command, pid_t rank);

  // Writes the first record once it is ready. This never waits.
  void record();

  // Starts to read the environment for the last time.
  void job_ended() { job_ended_.request_stop(); }
  // Returns whether both threads have ended, after waiting at most `limit` for each.
  bool done(std::chrono::milliseconds limit) const;
  // Ends the threads and their tools, and records what they have found.
  void finish();

  // Each Python of the job that lacks the import guard is checked as soon as it is seen.
  bool is_checking_imports() const;
  // Says why the job must fail: such a Python would import another commit's code, or has not answered.
  std::optional<AgentFailed> import_failure() const;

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
