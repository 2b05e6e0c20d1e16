#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>

#include "agent/environment/import_check.h"
#include "agent/hook/hook_folder.h"
#include "agent/output/spool_writer.h"
#include "agent/system/background.h"
#include "common/core/environment.h"
#include "common/platform/process.h"

namespace meshci::agent {

// Records a job's Environment early on, in case the node is lost, and again at the end if it has changed.
class EnvironmentRecorder {
 public:
  EnvironmentRecorder(SpoolWriter& spool, const HookFolder& hook, const platform::Command& command,
                      const ImportCheck& imports);

  // Writes the first record once it is ready. This never waits.
  void record();

  // Starts to read the environment for the last time.
  void job_ended() { job_ended_.request_stop(); }
  // Returns whether both threads have ended, after waiting at most `limit` for each.
  bool done(std::chrono::milliseconds limit) const;
  // Ends the threads and their tools, and records what they have found.
  void finish();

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
