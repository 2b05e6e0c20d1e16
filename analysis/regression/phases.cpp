#include "analysis/regression/phases.h"

#include <fmt/core.h>

namespace meshci::regression {

std::vector<Finding> in_each_phase(std::size_t phases, const std::function<std::vector<Finding>(std::size_t)>& check) {
  std::vector<Finding> all;
  for (std::size_t phase = 0; phase < phases; ++phase) {
    for (Finding& finding : check(phase)) {
      if (phases > 1) finding.message = fmt::format("in phase {}, {}", phase + 1, finding.message);
      all.push_back(std::move(finding));
    }
  }
  return all;
}

}  // namespace meshci::regression
