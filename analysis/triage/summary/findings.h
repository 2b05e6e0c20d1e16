#pragma once

#include <string_view>
#include <vector>

#include "analysis/triage/rules/rules.h"
#include "common/core/diagnosis.h"
#include "common/core/finding.h"

namespace meshci::triage {

// For a job that exited 0 and fails by a comparison. Its signature is that of the job and the kinds of its errors.
Diagnosis diagnose_findings(const std::vector<Finding>& findings, std::string_view job, const RuleBook& rules);

}  // namespace meshci::triage
