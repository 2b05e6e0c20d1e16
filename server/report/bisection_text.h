#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/bisection.h"
#include "server/report/pipeline_text.h"

namespace meshci::report {

// Whole budgets in GPU-hours, which include what it has used. Each run is counted at its time limit.
struct BudgetNeeded {
  double to_go_on = 0;
  double to_finish = 0;  // An estimate.
};

// Empty unless it is over its budget.
std::optional<BudgetNeeded> budget_needed(const Bisection& bisection);

// What the bisection found, or why it found nothing, in one line.
std::string conclusion_text(const Bisection& bisection);

// "a1b2c3d4 is bad"
std::string tested_text(const Bisection& bisection, const Tested& tested);

std::string bisection_text(const Bisection& bisection, const Invocation& invocation, Style style);
std::string bisections_text(const std::vector<Bisection>& bisections, Style style);

}  // namespace meshci::report
