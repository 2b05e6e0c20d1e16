#pragma once

#include <string_view>
#include <vector>

#include "analysis/triage/rules/rules.h"
#include "common/core/diagnosis.h"
#include "common/core/finding.h"

namespace meshci::triage {

// Diagnoses a job that exited 0 but failed a comparison. The signature depends on the job and the kinds of its errors.
Diagnosis diagnose_findings(const std::vector<Finding>& findings, std::string_view job, const RuleBook& rules);

}  // namespace meshci::triage
