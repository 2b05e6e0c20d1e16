#pragma once

// GitHub's workflow commands, which put a problem beside its line in a pull request.

#include <string>

#include "common/core/error.h"
#include "common/core/plan.h"

namespace meshci::report {

// `prefix` leads from the repository's root to the tree.
std::string plan_annotations(const Plan& plan, const std::string& prefix);

// `level` is error, warning or notice.
std::string annotation(std::string_view level, const std::string& title, const InputError& problem);

}  // namespace meshci::report
