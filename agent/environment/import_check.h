#pragma once

// A job passes only if it runs its own commit's code. See common/platform/import_guard.py.

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "agent/environment/interpreter.h"
#include "agent/hook/hook_folder.h"
#include "agent/hook/tree_watch.h"
#include "agent/system/background.h"
#include "common/core/event.h"
#include "common/core/launch.h"

namespace meshci::agent {

constexpr std::chrono::minutes kLongestImportCheck{5};

// A Python that is started with -I, -E, -S or a PYTHONPATH of its own lacks the hook, and so the guard. This looks for
// such Pythons among the job's processes, and asks each where it would find the project's code.
class ImportCheck {
 public:
  // With a `watch`, it also looks whenever something in the tree may have been imported.
  ImportCheck(const Launch& launch, const HookFolder& hook, std::vector<pid_t> ranks, std::shared_ptr<TreeWatch> watch);
  ImportCheck(const ImportCheck&) = delete;
  ImportCheck& operator=(const ImportCheck&) = delete;
  ~ImportCheck() { job_ended(); }

  bool has_seen_one() const;
  // The function gives those that have answered so far, on any thread.
  std::function<std::vector<JobPython>()> pythons() const;

  void job_ended() { job_ended_.request_stop(); }
  bool done(std::chrono::milliseconds limit) const { return !thread_ || thread_->done(limit); }
  // Says why the job must fail: such a Python would import another commit's code, or has not answered.
  std::optional<AgentFailed> finish();

 private:
  class Search;

  std::shared_ptr<Search> search_;
  std::stop_source job_ended_;
  std::optional<Background> thread_;
};

}  // namespace meshci::agent
