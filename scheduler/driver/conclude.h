#pragma once

#include <string>

#include "analysis/triage/rules/rules.h"
#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::driver {

// Judges a job's last attempt, once its agents have ended and their spools have been read.
store::Conclusion conclusion_of(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                const AttemptDir& dir, Time now);

// Diagnoses a failed attempt from what is stored of it. Throws EnvironmentError if its log is gone or damaged.
Diagnosis rediagnose(const store::Store& store, const Cluster& cluster, const Job& job, const Attempt& attempt,
                     const triage::RuleBook& rules);

// For an attempt that meshci could not start or record. Without `advice` it gets triage's default.
store::Conclusion failure_to_start(const std::string& why, Time now, const std::string& advice = "");

}  // namespace meshci::driver
