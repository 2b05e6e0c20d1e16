#include "driver/comparison.h"

#include <algorithm>

#include <fmt/core.h>

#include "logs/curve.h"
#include "regression/curves.h"
#include "regression/golden.h"
#include "regression/headroom.h"
#include "regression/phases.h"

namespace meshci::driver {
namespace {

constexpr int kGoodRuns = 5;
constexpr int kNoiseRuns = 10;
constexpr int kPeaks = 90;

bool is_golden_error(const Finding& finding) {
  return finding.kind == FindingKind::golden_invalid && finding.severity == Severity::error;
}

std::vector<Curve> phase_of_each(const std::vector<Curves>& runs, std::size_t phase) {
  std::vector<Curve> curves;
  curves.reserve(runs.size());
  for (const Curves& run : runs) curves.push_back(curve_in(run, phase));
  return curves;
}

class Comparer {
 public:
  Comparer(const store::Store& store, const Pipeline& pipeline, const Job& job, const Attempt& attempt,
           const Work& work)
      : store_(store),
        pipeline_(pipeline),
        job_(job),
        attempt_(attempt),
        work_(work),
        tolerance_(work.expectation.tolerance) {
    // Ranks that share a GPU are slow through no fault of the code.
    if (attempt_.placement.gpu_use == GpuUse::shared) tolerance_.throughput = parse_band("off", "");
  }

  std::vector<Finding> findings() const {
    const bool has_golden = !work_.expectation.golden_text.empty();
    std::vector<Finding> found = against_standards();
    if (job_.plan.golden && !has_golden) {
      found.push_back(
          {FindingKind::golden_invalid, has_lost_its_golden() ? Severity::error : Severity::warning, "loss",
           std::nullopt,
           fmt::format("the golden file {} is missing, so nothing was compared with it", *job_.plan.golden)});
    }
    if (!job_.plan.golden && has_lost_its_golden()) {
      found.push_back({FindingKind::golden_invalid, Severity::warning, "loss", std::nullopt,
                       "its last run was compared with a golden file, and now it has none"});
    }
    if (auto finding = headroom()) found.push_back(std::move(*finding));
    return found;
  }

  std::vector<Reference> references() const {
    std::vector<Reference> all;
    for (Standard& standard : standards().value_or(std::vector<Standard>())) {
      const char* name = standard.curve.empty() ? "" : standard.name;
      Curve curve = asked_steps_of(std::move(standard.curve), all.size());
      all.push_back({name, std::move(curve), standard.limits.first_loss, standard.limits.loss, capacity()});
    }
    all.resize(std::max<std::size_t>(all.size(), 1), {.capacity_gib = capacity()});
    return all;
  }

 private:
  // What one phase is held to.
  struct Standard {
    const char* name = "";
    Curve curve;
    regression::Limits limits;
    bool is_golden = false;
    bool is_of_all_phases = false;  // Of runs whose phases were not told apart.
  };

  // A run whose phases were told apart is like no run whose were not.
  struct Runs {
    std::vector<Curves> alike;
    std::vector<Curves> merged;
  };

  // A recipe's count of steps is that of its first phase.
  std::optional<std::int64_t> steps_asked(std::size_t phase) const {
    return phase == 0 ? work_.expectation.steps : std::nullopt;
  }

  Curve asked_steps_of(Curve curve, std::size_t phase) const {
    const auto steps = steps_asked(phase);
    return steps ? regression::first_steps(std::move(curve), *steps) : curve;
  }

  std::optional<double> capacity() const {
    const auto declared = pipeline_.cluster_of(job_).gpu_memory_gib;
    return declared ? declared : store_.environment_of(attempt_.id).value_or(Environment{}).gpu_memory_gib;
  }

  // Newest first. A job of another size has other numbers.
  std::vector<Run> earlier_runs(int limit, bool only_good, bool on_any_branch = false) const {
    auto query = store::RunQuery::before(pipeline_, job_.plan.key(), limit);
    if (on_any_branch) query.branch.reset();
    query.nodes = job_.plan.nodes;
    query.only_passed = query.only_unchanged = only_good;
    return store_.runs(query);
  }

  void add_curves(const Job& job, std::int64_t attempt_id, Runs& runs) const {
    Curves curves = store_.curves_of(attempt_id);
    if (job.plan.has_phases == job_.plan.has_phases) {
      runs.alike.push_back(std::move(curves));
    } else {
      runs.merged.push_back({regression::merged(curves)});
    }
  }

  // Deleting the file must not be a way to turn a job green. A new job has none yet.
  bool has_lost_its_golden() const {
    if (pipeline_.source.purpose == Purpose::bisection || pipeline_.source.purpose == Purpose::comparison) return false;
    for (const Run& run : earlier_runs(job_.plan.golden ? kNoiseRuns : 1, false)) {
      if (run.completed())
        return std::ranges::any_of(run.findings, is_golden_error) ||
               !store_.work_of(run.job_id).expectation.golden_text.empty();
    }
    return false;
  }

  // Other runs count only until there are enough good ones. A job that is too noisy for the default must be able to
  // show it, and one that has turned to garbage must not.
  Runs noise_runs() const {
    std::vector<Run> runs = earlier_runs(kNoiseRuns, true);
    if (runs.size() < regression::kFewestForNoise) runs = earlier_runs(kNoiseRuns, true, true);
    if (runs.size() < regression::kFewestForNoise) runs = earlier_runs(kNoiseRuns, false);
    Runs curves;
    for (const Run& run : runs) {
      if (run.completed()) add_curves(store_.job(run.job_id).value(), run.attempt_id, curves);
    }
    return curves;
  }

  Runs good_runs() const {
    const auto accepted = store_.latest_acceptance(pipeline_, job_.plan.key());
    Runs curves;
    for (const Run& run : earlier_runs(kGoodRuns, true)) {
      if (!accepted || run.where.time > accepted->time)
        add_curves(store_.job(run.job_id).value(), run.attempt_id, curves);
    }
    const auto first = accepted && curves.alike.size() + curves.merged.size() < kGoodRuns ? store_.job(accepted->job_id)
                                                                                          : std::nullopt;
    if (first && first->plan.nodes == job_.plan.nodes) add_curves(*first, first->last_attempt()->id, curves);
    return curves;
  }

  // The phases that the golden file has are held to it, and the others to the last good runs.
  Result<std::vector<Standard>> standards() const {
    Curves golden;
    if (const std::string& text = work_.expectation.golden_text; !text.empty()) {
      auto read = logs::parse_curves(text, job_.plan.golden.value_or(""), logs::CurveOf::golden);
      if (!read) return fail(read.error());
      golden = std::move(*read);
    }
    const bool needs_runs =
        tolerance_.without_golden != WithoutGolden::ignore && (golden.empty() || job_.plan.has_phases);
    const auto noise = needs_runs || tolerance_.profile == Profile::noise ? noise_runs() : Runs();
    std::vector<Standard> all;
    for (Curve& curve : golden) {
      const regression::Limits limits = regression::limits_of(tolerance_, phase_of_each(noise.alike, all.size()));
      all.push_back({"the golden curve", std::move(curve), limits, true});
    }
    if (!needs_runs) return all;
    const Runs good = good_runs();
    const bool merges = all.empty() && good.alike.empty() && !good.merged.empty();
    const auto kind = merges ? &Runs::merged : &Runs::alike;
    while (true) {
      Curve typical = regression::typical_curve(phase_of_each(good.*kind, all.size()));
      if (typical.empty() && !all.empty()) break;
      all.push_back({(good.*kind).size() == 1 ? "its last good run" : "its last good runs", std::move(typical),
                     regression::limits_among(tolerance_, phase_of_each(noise.*kind, all.size())), false, merges});
    }
    return all;
  }

  std::vector<Finding> against(const Standard& standard, const Curve& run, std::size_t phase) const {
    if (standard.is_golden)
      return regression::compare_with_golden(run, standard.curve, standard.limits, steps_asked(phase));
    auto found = regression::compare(run, asked_steps_of(standard.curve, phase), standard.limits, standard.name);
    for (Finding& finding : found) {
      const bool is_nan_loss = finding.kind == FindingKind::non_finite && finding.metric == "loss";
      if (tolerance_.without_golden == WithoutGolden::warn && !is_nan_loss) finding.severity = Severity::warning;
    }
    return found;
  }

  std::vector<Finding> against_standards() const {
    const auto all = standards();
    if (!all) {
      return {{FindingKind::golden_invalid, Severity::error, "loss", std::nullopt,
               fmt::format("{}:{}: {}", job_.plan.golden.value_or(""), all.error().line, all.error().message)}};
    }
    Curves run = store_.curves_of(attempt_.id);
    if (!all->empty() && all->front().is_of_all_phases) run = {regression::merged(run)};
    return regression::in_each_phase(std::max(all->size(), run.size()), [&](std::size_t phase) {
      return phase < all->size() ? against((*all)[phase], curve_in(run, phase), phase) : std::vector<Finding>();
    });
  }

  // What nvidia-smi sees includes the allocator's cache, so the job's own figure comes first.
  std::optional<Finding> headroom() const {
    const bool is_printed = attempt_.metrics.peak_mem_gib.has_value();
    const auto peak = is_printed ? attempt_.metrics.peak_mem_gib : attempt_.metrics.usage.peak_gpu_mem_gib;
    if (!peak || (!is_printed && attempt_.placement.gpu_use == GpuUse::shared)) return std::nullopt;
    const auto device = capacity();
    std::vector<regression::Peak> peaks{{pipeline_.source.dirty ? "" : pipeline_.source.commit, *peak}};
    if (!device || !regression::check_headroom(peaks, *device, tolerance_.headroom)) return std::nullopt;

    for (const Series& series : store_.series_of(pipeline_, job_.plan.key(), kPeaks)) {
      if (series.metric != (is_printed ? "peak_mem_gib" : "peak_gpu_mem_gib")) continue;
      for (std::size_t index = 0; index < series.values.size(); ++index) {
        peaks.insert(peaks.end() - 1, {store_.milestone(series.pipelines[index]).commit, series.values[index]});
      }
    }
    return regression::check_headroom(peaks, *device, tolerance_.headroom);
  }

  const store::Store& store_;
  const Pipeline& pipeline_;
  const Job& job_;
  const Attempt& attempt_;
  const Work& work_;
  Tolerance tolerance_;
};

}  // namespace

std::vector<Reference> references_of(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                     const Attempt& attempt, const Work& work) {
  return pipeline.source.rehearsal ? std::vector<Reference>(1)
                                   : Comparer(store, pipeline, job, attempt, work).references();
}

std::vector<Finding> compare_attempt(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                     const Work& work) {
  return pipeline.source.rehearsal ? std::vector<Finding>()
                                   : Comparer(store, pipeline, job, *job.last_attempt(), work).findings();
}

std::optional<Finding> beyond_quarantine(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                         const Work& work, const Quarantine& quarantine) {
  const auto then = store.job(quarantine.job_id);
  if (!then || pipeline.source.rehearsal) return std::nullopt;
  const auto covered = std::ranges::find(then->attempts, quarantine.attempt_id, &Attempt::id);
  const std::vector<Finding> known = Comparer(store, pipeline, job, *covered, work).findings();
  std::vector<Finding> now = compare_attempt(store, pipeline, job, work);
  // Where the golden file is what is wrong, the run that was put up with is the only measure.
  if (std::ranges::any_of(now, is_golden_error)) {
    std::ranges::move(regression::compare_phases(store.curves_of(job.last_attempt()->id), store.curves_of(covered->id),
                                                 regression::limits_among(work.expectation.tolerance, {}), "that run"),
                      std::back_inserter(now));
  }
  // A crash that comes at another step is still that crash.
  if (covered->diagnosis && covered->diagnosis->category != Category::regression)
    std::erase_if(now, [](const Finding& one) { return one.kind == FindingKind::incomplete; });
  auto worse = regression::worse_than(known, now);
  if (!worse) return std::nullopt;
  worse->kind = FindingKind::beyond_quarantine;
  worse->message =
      fmt::format("this is worse than the run that quarantine {} covers: {}", quarantine.id, worse->message);
  return worse;
}

}  // namespace meshci::driver
