#pragma once

// A pipe, a `wait` or a later command can hide how a program ended. This finds the processes that exited 0 although
// their output ends in a failure.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/attempt_facts.h"
#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

struct JobCode {
  std::string command;
  // The text of a file that a traceback names, if it is the job's own and is still there.
  std::function<std::optional<std::string>(const std::string& path)> read;
};

struct HiddenFailures {
  std::vector<Event> exits;  // Each as it would have been, had nothing hidden it.
  std::optional<Clue> loss;  // It was not finite at the end.

  bool empty() const { return exits.empty() && !loss; }
};

// Empty unless every process of the attempt exited 0 by itself.
HiddenFailures hidden_failures(const Circumstances& known, const JobCode& code, const LogSource& log,
                               const RuleBook& rules);

// As `diagnose` in verdict.h, which is all that it does if nothing was hidden.
Diagnosis diagnose(const HiddenFailures& hidden, Circumstances known, const LogSource& log, const RuleBook& rules);

}  // namespace meshci::triage
