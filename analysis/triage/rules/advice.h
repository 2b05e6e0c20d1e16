#pragma once

// Advice is a list of cases, so that what is said fits the framework and the evidence.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace meshci::triage {

// What a case of advice is tested against.
struct Circumstances {
  std::string cause;  // The cause's message, the lines that are quoted for it, and its innermost frames.
  std::string log;    // The start of the log, and the errors with which it ends.
};

struct AdviceCase {
  // Each of these patterns holds if it is empty.
  std::string if_cause;
  std::string if_log;
  std::string text;
  std::optional<bool> transient;
  int line = 0;
};

using Advice = std::vector<AdviceCase>;

// Returns the first case that fits, or null.
const AdviceCase* case_for(const Advice& advice, const Circumstances& circumstances);

}  // namespace meshci::triage
