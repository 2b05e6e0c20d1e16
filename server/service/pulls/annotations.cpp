#include "server/service/pulls/annotations.h"

#include <algorithm>

#include "common/logs/text.h"

namespace meshci::service {

std::vector<Annotation> annotations_of(const std::vector<Job>& jobs, const std::set<std::string>& changed) {
  constexpr std::size_t kMostAnnotations = 200;  // Each fifty cost a call.
  std::set<Annotation> found;
  for (const Job& job : jobs) {
    for (const Problem& problem : job.plan.problems) {
      if (problem.severity != Severity::error && !changed.contains(job.plan.recipe)) continue;
      const std::string fix = problem.fix.empty() ? "" : "\nFix: " + logs::shown_text(problem.fix);
      found.insert({problem.severity, job.plan.recipe, std::max(problem.line, 1), problem.code,
                    logs::shown_text(problem.message) + fix});
    }
  }
  std::vector<Annotation> annotations(found.begin(), found.end());
  annotations.resize(std::min(annotations.size(), kMostAnnotations));
  return annotations;
}

}  // namespace meshci::service
