#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>

#include "agent/hook/hook_folder.h"
#include "agent/hook/tree_watch.h"
#include "agent/system/background.h"
#include "common/core/code_record.h"
#include "common/core/launch.h"

namespace meshci::agent {

// Watches the tree while a node's ranks run, and then reads the hook's files. Make it before any rank starts.
class CodeRecorder {
 public:
  CodeRecorder(const Launch& launch, const AttemptDir& dir, int node, const HookFolder& hook);
  CodeRecorder(const CodeRecorder&) = delete;
  CodeRecorder& operator=(const CodeRecorder&) = delete;
  ~CodeRecorder() { job_ended(); }

  // It is null if the tree cannot be watched.
  const std::shared_ptr<TreeWatch>& watch() const { return watch_; }

  // Call this once the job has no process left.
  void job_ended() { job_ended_.request_stop(); }
  bool done(std::chrono::milliseconds limit) const { return !thread_ || thread_->done(limit); }
  // This never waits. A record that is not ready is given as incomplete.
  CodeRecord take();

 private:
  std::shared_ptr<TreeWatch> watch_;
  std::string why_none_ = "the record could not be read in time";
  std::stop_source job_ended_;
  std::future<CodeRecord> record_;
  std::optional<Background> thread_;
};

// Says that the agent itself is about to list these folders, so that no record takes that for the job's doing.
void note_own_listing(const HookFolder& hook, const platform::Path& tree, const std::vector<platform::Path>& folders);

}  // namespace meshci::agent
