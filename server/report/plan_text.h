#pragma once

#include <string>

#include "common/core/error.h"
#include "common/core/plan.h"
#include "server/report/text.h"

namespace meshci::report {

// The problems and the count come last, where a terminal leaves them in view after hundreds of jobs.
std::string plan_text(const Plan& plan, Style style);

// Only the count and the cost.
std::string plan_summary(const Plan& plan, Style style);

std::string skipped_text(const std::vector<SkippedRecipe>& skipped, Style style);

// annotations.cpp: GitHub's workflow commands, which put a problem beside its line in a pull request.

// `prefix` leads from the repository's root to the tree.
std::string plan_annotations(const Plan& plan, const std::string& prefix);

// `level` is error, warning or notice.
std::string annotation(std::string_view level, const std::string& title, const InputError& problem);

}  // namespace meshci::report
