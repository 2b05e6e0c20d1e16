#pragma once

// A pipe, a `wait` or a later command can hide how a program ended. This finds the processes that exited 0 although
// their output ends in a failure.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/attempt_facts.h"
#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

struct JobCode {
  std::string command;
  // Returns the text of a file that a traceback names, if it is the job's own and still exists.
  std::function<std::optional<std::string>(const std::string& path)> read;
};

struct HiddenFailures {
  std::vector<Event> exits;  // Each has the status that it would have had if nothing had hidden the failure.
  std::optional<Clue> loss;  // It is set if the last loss was not finite.

  bool empty() const { return exits.empty() && !loss; }
};

// The result is empty unless every process of the attempt exited 0 by itself.
HiddenFailures hidden_failures(const AttemptFacts& known, const JobCode& code, const LogSource& log,
                               const RuleBook& rules);

// Diagnoses the attempt as if the hidden exits had been real. With none, this is `diagnose` of diagnose.h.
Diagnosis diagnose(const HiddenFailures& hidden, AttemptFacts known, const LogSource& log, const RuleBook& rules);

// python_handlers.cpp: A traceback that a script's top level catches and prints looks the same as one that ends the
// script. Only the source code tells them apart.

// Returns whether this code has a handler that prints a traceback and then neither raises nor exits.
bool prints_and_goes_on(std::string_view code);

// Returns whether a line of a Python file, counted from 1, is inside a `try` with such a handler.
bool is_handled_at(std::string_view source, int line);

}  // namespace meshci::triage
