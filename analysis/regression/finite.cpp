#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/curves.h"

namespace meshci::regression {

std::vector<Finding> check_finite(const std::vector<Step>& steps, bool steps_are_required) {
  if (steps.empty() && steps_are_required) {
    return {{.kind = FindingKind::incomplete,
             .metric = "loss",
             .message = "the job logged no step, and REQUIRE_FINITE_METRICS is set"}};
  }
  const auto first = std::ranges::find_if(steps, &Step::has_non_finite_loss);
  if (first == steps.end()) return {};
  const auto count = std::ranges::count_if(steps, &Step::has_non_finite_loss);
  return {{.kind = FindingKind::non_finite,
           .metric = "loss",
           .step = first->number,
           .message = fmt::format("the loss is {} at step {}, and is not finite in {} of {} steps", *first->loss,
                                  first->number.value_or(0), count, steps.size()),
           .size = 1 / static_cast<double>(1 + (first - steps.begin()))}};
}

}  // namespace meshci::regression
