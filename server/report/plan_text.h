#pragma once

#include <string>

#include "common/core/plan.h"
#include "server/report/text.h"

namespace meshci::report {

// The problems and the count come last, where a terminal leaves them in view after hundreds of jobs.
std::string plan_text(const Plan& plan, Style style);

// Only the count and the cost.
std::string plan_summary(const Plan& plan, Style style);

std::string skipped_text(const std::vector<SkippedRecipe>& skipped, Style style);

}  // namespace meshci::report
