#pragma once

// What --json prints. docs/commands.md describes each document.

#include <string>
#include <vector>

#include "common/core/diff.h"
#include "common/core/error.h"
#include "common/core/json.h"
#include "common/core/pipeline.h"
#include "common/core/retriaged.h"
#include "common/logs/lines.h"
#include "store/sql/store.h"

namespace meshci::report {

std::string document(const Json& json);

std::string plan_json(const Plan& plan);
std::string pipeline_json(const Pipeline& pipeline, const Review& review);
std::string pipelines_json(const store::Store& store, const std::vector<std::int64_t>& ids);
std::string steps_json(const Curves& curves);
std::string incidents_json(const std::vector<Incident>& incidents);
std::string retriaged_json(const std::vector<Retriaged>& attempts);
// Each result with the name of its file.
std::string triaged_json(const std::vector<std::pair<std::string, Diagnosis>>& results,
                         const std::vector<InputError>& faults);
std::string comparison_json(const std::vector<Finding>& findings);
std::string acceptances_json(const std::vector<Acceptance>& acceptances);
std::string shifts_json(const std::vector<Shift>& shifts);
std::string flaky_json(const std::vector<Flakiness>& jobs);
std::string history_json(const std::vector<Series>& all, const std::map<std::int64_t, Milestone>& milestones);
std::string environment_json(const Attempt& attempt, const Environment& environment);
std::string quarantines_json(const std::vector<Quarantine>& quarantines, Time now);
std::string bisection_json(const Bisection& bisection);
std::string bisections_json(const std::vector<Bisection>& bisections);
std::string diff_json(const Diff& diff);
std::string error_json(const InputError& error);

// One element of a log's `lines`, with no newline: a log can be too long to hold as one document.
std::string line_json(const logs::Line& line);

}  // namespace meshci::report
