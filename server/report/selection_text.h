#pragma once

// What a change has selected, in words. The plan, a pipeline's report and a pull request's comment share them.

#include <string>
#include <vector>

#include "common/core/pipeline.h"
#include "server/report/text.h"

namespace meshci::report {

// The jobs whose first reason is the same.
struct ReasonGroup {
  std::string reason;
  std::vector<std::string> jobs;
};
std::vector<ReasonGroup> reason_groups(const Plan& plan);
std::vector<ReasonGroup> reason_groups(const Pipeline& pipeline);

// "a, b and 12 more"
std::string some_names(const std::vector<std::string>& names, std::size_t most);

// Plain sentences: what the change cannot affect, and for a plan what its budget would leave out.
std::string unaffected_text(const Selection& selection);
std::vector<std::string> selection_notes(const Plan& plan);

// The changed functions that no record has, and the heading that says how sure that is.
const std::vector<ChangedFunction>& unrun_functions(const Selection& selection);
std::string unrun_heading(const Selection& selection);

// The reasons, and then those functions.
std::string selection_text(const std::vector<ReasonGroup>& groups, const Selection& selection, Style style);

}  // namespace meshci::report
