#include "store/history/quarantine.h"

#include <algorithm>

#include <fmt/core.h>

#include "store/history/known_failure.h"

namespace meshci::history {

std::optional<Finding> beyond_quarantine(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                         const Work& work, const Quarantine& quarantine) {
  auto beyond = beyond_known_failure(store, pipeline, job, work, quarantine.job_id, quarantine.attempt_id);
  if (!beyond) return std::nullopt;
  Finding& finding = beyond->finding;
  finding.kind = FindingKind::beyond_quarantine;
  finding.message = fmt::format("this is {} the run that quarantine {} covers: {}",
                                beyond->is_worse ? "worse than" : "unlike", quarantine.id, finding.message);
  return finding;
}

}  // namespace meshci::history
