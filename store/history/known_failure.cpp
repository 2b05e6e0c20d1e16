#include "store/history/known_failure.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/regression/golden.h"
#include "store/history/comparison.h"

namespace meshci::history {
namespace {

std::vector<Finding> wrong_numbers_among(std::vector<Finding> findings) {
  std::erase_if(findings,
                [](const Finding& one) { return one.severity != Severity::error || !is_comparison(one.kind); });
  return findings;
}

// Twice a large error is a very large one, so the number itself is bounded too.
bool has_moved_far(const Finding& move) {
  constexpr double kMostMove = 0.25;
  const double before = move.expected.value_or(0);
  return !(std::abs(move.measured.value_or(0) - before) <= kMostMove * std::abs(before));
}

bool is_golden_error(const Finding& finding) {
  return finding.kind == FindingKind::golden_invalid && finding.severity == Severity::error;
}

}  // namespace

std::optional<BeyondKnown> beyond_known_failure(const store::Store& store, const PipelineHeader& pipeline,
                                                const Job& job, const Work& work, std::int64_t known_job,
                                                std::int64_t known_attempt) {
  const auto then_job = store.jobs.find(known_job);
  if (!then_job || pipeline.source.rehearsal) return std::nullopt;
  const Attempt& then = *std::ranges::find(then_job->attempts, known_attempt, &Attempt::id);
  const std::vector<Finding> own = compare_attempt(store, pipeline, job, *job.last_attempt(), work);
  const std::vector<Finding> moves =
      regression::compare_phases(store.attempts.curves_of(job.last_attempt()->id), store.attempts.curves_of(then.id),
                                 regression::limits_among(work.expectation.tolerance, {}), "that run");

  // First both runs are held to this pipeline's golden curve and baseline.
  std::vector<Finding> now = own;
  // Where the golden file is what is wrong, the known run is the only measure.
  if (std::ranges::any_of(own, is_golden_error)) now.insert(now.end(), moves.begin(), moves.end());
  // A crash that comes at another step is still that crash.
  if (then.diagnosis && then.diagnosis->category != Category::regression)
    std::erase_if(now, [](const Finding& one) { return one.kind == FindingKind::incomplete; });
  if (auto worse = regression::worse_than(compare_attempt(store, pipeline, job, then, work), now))
    return BeyondKnown{std::move(*worse)};

  // The known run may be far off from a later standard, or another branch's, and would then excuse nearly anything. So
  // it also excuses no more than it differed from its own.
  const std::vector<Finding> wrong = wrong_numbers_among(own);
  if (wrong.empty()) return std::nullopt;
  const PipelineHeader origin = store.pipelines.header(store.jobs.pipeline_of(known_job)).value();
  const bool is_same_branch = origin.source.branch == pipeline.source.branch;
  const std::vector<Finding> known =
      wrong_numbers_among(compare_attempt(store, origin, *then_job, then, store.jobs.work_of(known_job)));
  if (auto worse = regression::worse_than(known, wrong)) return BeyondKnown{std::move(*worse), is_same_branch};

  for (const Finding& move : wrong_numbers_among(moves)) {
    const auto error = std::ranges::find(wrong, move.metric, &Finding::metric);
    if (error == wrong.end()) continue;
    if (!is_same_branch ||
        (has_moved_far(move) && error->size > std::ranges::find(known, move.metric, &Finding::metric)->size))
      return BeyondKnown{move, is_same_branch};
  }
  return std::nullopt;
}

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
