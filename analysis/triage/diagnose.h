#pragma once

// These are the entry points of triage. docs/architecture.md describes its stages.

#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/attempt_facts.h"
#include "analysis/triage/scan/skim.h"
#include "common/core/diagnosis.h"
#include "common/core/finding.h"

namespace meshci::triage {

// Diagnoses a log file by itself, which may be a healthy job's.
Diagnosis diagnose(const ByteSource& log, const RuleBook& rules, SkimSizes sizes = {});

// Diagnoses an attempt that is known to have failed.
Diagnosis diagnose(const AttemptFacts& facts, const LogSource& log, const RuleBook& rules = RuleBook::built_in());

// Adds the signature to a diagnosis from FlightRecorder.
Diagnosis with_signature(Diagnosis from_dumps);

// Diagnoses a job that exited 0 but failed a comparison. The signature depends on the job and the kinds of its errors.
Diagnosis diagnose_findings(const std::vector<Finding>& findings, std::string_view job, const RuleBook& rules);

}  // namespace meshci::triage
