#pragma once

// The way into this folder. docs/architecture.md describes its stages.

#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/attempt_facts.h"
#include "analysis/triage/scan/skim.h"
#include "common/core/diagnosis.h"

namespace meshci::triage {

// For a log alone, which may be a healthy job's.
Diagnosis diagnose(const ByteSource& log, const RuleBook& rules, SkimSizes sizes = {});

// For an attempt that is known to have failed.
Diagnosis diagnose(const Circumstances& circumstances, const LogSource& log,
                   const RuleBook& rules = RuleBook::built_in());

// Completes what FlightRecorder found.
Diagnosis sign(Diagnosis from_dumps);

}  // namespace meshci::triage
