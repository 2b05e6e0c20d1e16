#pragma once

// A job passes only if it runs its own commit's code. See common/platform/import_guard.py.

#include <chrono>
#include <optional>
#include <set>
#include <stop_token>
#include <vector>

#include "agent/environment/interpreter.h"
#include "common/core/event.h"
#include "common/core/launch.h"

namespace meshci::agent {

// Points the search paths that lead into the user's tree at the attempt's own, and puts the guard on PYTHONPATH. It is
// done on the node, since set-up lines and containers change those variables.
void guard_imports(Launch& launch, const AttemptDir& dir);

constexpr std::chrono::minutes kLongestImportCheck{5};

// A Python that is started with -I, -E, -S or a PYTHONPATH of its own lacks the guard. This asks such a Python where it
// would find the project's code. Its checks return the reason to fail the job, if there is one.
class ImportCheck {
 public:
  explicit ImportCheck(AttemptDir dir);

  // Returns true the first time that it is given a call without the guard.
  bool is_new_and_unguarded(const PythonCall& call);

  // Checks the Pythons that a command names, before it starts. One that gives no answer passes here, because the job
  // may never run it, or may install it first. If it does run, check_running sees it.
  std::optional<AgentFailed> check_named(const std::vector<PythonCall>& calls);

  // Checks a Python that the job was seen to run. One that gives no answer fails the job.
  std::optional<AgentFailed> check_running(const PythonCall& call, const std::stop_token& stop) const;

 private:
  AttemptDir dir_;
  bool is_enabled_;
  std::set<std::pair<std::vector<std::string>, Variables>> asked_;
};

// The failure of a job whose Python has not said which code it imports. `why` completes the message.
AgentFailed unchecked_imports(const PythonCall& call, const std::string& why = "it did not answer in time");

}  // namespace meshci::agent
