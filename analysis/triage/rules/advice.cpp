#include "analysis/triage/rules/advice.h"

#include <algorithm>

#include "analysis/triage/rules/pattern.h"

namespace meshci::triage {

const AdviceCase* case_for(const Advice& advice, const Circumstances& circumstances) {
  const auto holds = [](const std::string& pattern, std::string_view text) {
    return pattern.empty() || Pattern(pattern).is_in(text);
  };
  const auto found = std::ranges::find_if(advice, [&](const AdviceCase& one) {
    return holds(one.if_cause, circumstances.cause) && holds(one.if_log, circumstances.log);
  });
  return found == advice.end() ? nullptr : &*found;
}

}  // namespace meshci::triage
