#include "store/history/comparison.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/curves.h"
#include "analysis/regression/golden.h"
#include "common/logs/curve.h"
#include "store/history/baseline.h"

namespace meshci::history {
namespace {

constexpr int kNoiseRuns = 10;
constexpr int kPeaks = 90;

// `meshci diff` sets its two runs against each other, and either may be of a commit far from the branch's.
bool is_for_a_diff(const Source& source) {
  return source.purpose == Purpose::comparison && !(source.trigger && source.trigger->pull_request);
}

class Comparer {
 public:
  Comparer(const store::Store& store, const PipelineHeader& pipeline, const Job& job, const Attempt& attempt,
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
    const auto golden = golden_curves();
    std::vector<Finding> found = against_standards(golden.value_or(Curves()));
    if (!golden) found.insert(found.begin(), golden.error());
    if (!job_.plan.golden && has_lost_its_golden()) {
      found.push_back({FindingKind::golden_invalid, Severity::warning, "loss", std::nullopt,
                       "its last run was compared with a golden file, and now it has none"});
    }
    if (auto finding = headroom()) found.push_back(std::move(*finding));
    return found;
  }

  std::vector<Reference> references() const {
    const Curves golden = golden_curves().value_or(Curves());
    const std::vector<Curves> noise = runs_for_noise_profile(golden);
    const EarlierRuns earlier = earlier_runs();
    const Curves run = store_.attempts.curves_of(attempt_.id);
    std::vector<Reference> all;
    for (std::size_t phase = 0; phase < phases_in(golden, earlier); ++phase) {
      regression::Baseline standard = earlier.baseline_of(phase);
      const bool is_golden = phase < golden.size();
      const regression::Limits limits =
          is_golden ? regression::limits_of(tolerance_, phase_of_each(noise, phase))
                    : regression::limits_among(tolerance_, standard.passed,
                                               regression::pair_up(curve_in(run, phase), standard.curve));
      if (is_golden) standard = {"the golden curve", asked_steps_of(golden[phase], phase)};
      all.push_back({std::string(standard.curve.empty() ? "" : standard.name), std::move(standard.curve),
                     limits.first_loss, limits.loss, capacity()});
    }
    return all;
  }

 private:
  static std::size_t phases_in(const Curves& golden, const EarlierRuns& earlier) {
    std::size_t phases = std::max<std::size_t>(1, golden.size());
    for (const Curves& run : earlier.good) phases = std::max(phases, run.size());
    return phases;
  }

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
    return declared ? declared : store_.observations.environment_of(attempt_.id).value_or(Environment{}).gpu_memory_gib;
  }

  // Returns the runs of this size, newest first. A job of another size has other numbers.
  std::vector<Run> latest_runs(int limit, bool only_good, bool on_any_branch = false) const {
    auto query = store::RunQuery::before(pipeline_, job_.plan.key(), limit);
    if (on_any_branch) query.branch.reset();
    query.nodes = job_.plan.nodes;
    query.only_passed = query.only_unchanged = only_good;
    return store_.runs.matching(query);
  }

  // This is for a golden file that no recipe names, as Automodel's are.
  bool has_lost_its_golden() const {
    if (pipeline_.source.purpose == Purpose::bisection || pipeline_.source.purpose == Purpose::comparison) return false;
    return std::ranges::any_of(latest_runs(1, false), [&](const Run& run) {
      return run.completed() && store_.jobs.find(run.job_id).value().plan.golden;
    });
  }

  // Other runs count only until there are enough good ones. A job that is too noisy for the default must be able to
  // show it, and one that has turned to garbage must not.
  std::vector<Curves> runs_for_noise_profile(const Curves& golden) const {
    if (golden.empty() || tolerance_.profile != Profile::noise) return {};
    std::vector<Run> runs = latest_runs(kNoiseRuns, true);
    if (runs.size() < regression::kFewestForNoise) runs = latest_runs(kNoiseRuns, true, true);
    if (runs.size() < regression::kFewestForNoise) runs = latest_runs(kNoiseRuns, false);
    std::vector<Curves> curves;
    for (const Run& run : runs) {
      if (run.completed()) curves.push_back(store_.attempts.curves_of(run.attempt_id));
    }
    return curves;
  }

  EarlierRuns earlier_runs() const {
    if (tolerance_.without_golden == WithoutGolden::ignore || is_for_a_diff(pipeline_.source)) return {};
    return earlier_runs_of(store_, pipeline_, job_, attempt_, work_);
  }

  // Returns no curves if the job has no golden file. A file that it should have, and that cannot be read, is an error.
  tl::expected<Curves, Finding> golden_curves() const {
    const auto unfit = [](std::string why) {
      return tl::unexpected(
          Finding{FindingKind::golden_invalid, Severity::error, "loss", std::nullopt, std::move(why)});
    };
    if (!job_.plan.golden) return Curves();
    const std::string& path = *job_.plan.golden;
    if (work_.expectation.golden_text.empty()) {
      const auto problem = std::ranges::find(job_.plan.problems, ProblemCode::golden_unfit, &Problem::code);
      return unfit(fmt::format("{}, so nothing was compared with it", problem == job_.plan.problems.end()
                                                                          ? "the golden file " + path + " is missing"
                                                                          : problem->message));
    }
    const auto reader = logs::StepReader::with(work_.step_patterns);
    if (!reader) return unfit(reader.error().message);
    auto read = logs::parse_curves(work_.expectation.golden_text, path, logs::CurveOf::golden, false, *reader);
    if (!read) return unfit(fmt::format("{}:{}: {}", path, read.error().line, read.error().message));
    return std::move(*read);
  }

  // A number that the golden file has is compared with that file, and every other with the baseline.
  std::vector<Finding> against_standards(const Curves& golden) const {
    const Curves run = store_.attempts.curves_of(attempt_.id);
    const std::vector<Curves> noise = runs_for_noise_profile(golden);
    const EarlierRuns earlier = earlier_runs();
    const std::size_t phases = std::max(run.size(), phases_in(golden, earlier));
    std::vector<Finding> found = regression::in_each_phase(phases, [&](std::size_t phase) {
      const Curve& curve = curve_in(run, phase);
      const regression::Baseline baseline = earlier.baseline_of(phase);
      std::vector<Finding> some = regression::compare_with_baseline(curve, baseline, tolerance_);
      if (phase < golden.size()) {
        const Curve asked = asked_steps_of(golden[phase], phase);
        std::erase_if(some, [&](const Finding& one) {
          const bool is_later = !asked.empty() && one.step > asked.back().number;
          return !is_later && regression::golden_covers(curve, asked, one.metric, tolerance_.warmup_steps);
        });
        const regression::Limits limits = regression::limits_of(tolerance_, phase_of_each(noise, phase));
        const auto own = regression::compare_with_golden(curve, golden[phase], limits, steps_asked(phase));
        some.insert(some.begin(), own.begin(), own.end());
      }
      if (std::ranges::count(some, FindingKind::loss_diverged, &Finding::kind) > 0 || earlier.good.empty()) return some;
      if (auto moved = regression::check_exact_loss(curve, baseline.passed)) some.push_back(std::move(*moved));
      return some;
    });
    if (earlier.restart && needs_baseline(run, golden)) add_restart(earlier, run, found);
    return found;
  }

  static bool needs_baseline(const Curves& run, const Curves& golden) {
    return run.size() > golden.size() || regression::prints_more_than(run.front(), golden.front());
  }

  void add_restart(const EarlierRuns& earlier, const Curves& run, std::vector<Finding>& found) const {
    const Restart& restart = *earlier.restart;
    const std::vector<Finding> moves = regression::compare_phases(
        run, earlier.before_restart, regression::limits_among(tolerance_, {}), "the old one");
    const auto move = std::ranges::find(moves, Severity::error, &Finding::severity);
    if (move != moves.end() && run.front().empty() && restart.keeps_steps && found.empty()) {
      Finding& none = found.emplace_back(*move);
      none.message = "the run printed no step, and its command used to";
      if (tolerance_.without_golden == WithoutGolden::warn) none.severity = Severity::warning;
      return;
    }
    found.push_back({FindingKind::baseline_restarted, Severity::warning, restart.cause, std::nullopt,
                     fmt::format("the baseline starts again, since {}{}", restart.reason,
                                 move == moves.end() ? "" : "; " + move->message)});
  }

  std::optional<Finding> headroom() const {
    const auto peak = regression::gpu_peak_of(attempt_.metrics);
    // What nvidia-smi sees of a shared GPU is not the job's alone.
    if (!peak || (peak->metric == "peak_gpu_mem_gib" && attempt_.placement.gpu_use == GpuUse::shared))
      return std::nullopt;
    const auto device = capacity();
    std::vector<regression::Peak> peaks{{pipeline_.source.dirty ? "" : pipeline_.source.commit, peak->gib}};
    if (!device || !regression::check_headroom(peaks, *device, tolerance_.headroom)) return std::nullopt;

    for (const Series& series : store_.runs.series_of(pipeline_, job_.plan.key(), kPeaks)) {
      if (series.metric != peak->metric) continue;
      for (std::size_t index = 0; index < series.values.size(); ++index) {
        peaks.insert(peaks.end() - 1,
                     {store_.timeline.milestone(series.pipelines[index]).commit, series.values[index]});
      }
    }
    return regression::check_headroom(peaks, *device, tolerance_.headroom, peak->rank);
  }

  const store::Store& store_;
  const PipelineHeader& pipeline_;
  const Job& job_;
  const Attempt& attempt_;
  const Work& work_;
  Tolerance tolerance_;
};

}  // namespace

std::vector<Reference> references_of(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                     const Attempt& attempt, const Work& work) {
  return pipeline.source.rehearsal ? std::vector<Reference>(1)
                                   : Comparer(store, pipeline, job, attempt, work).references();
}

std::vector<Finding> compare_attempt(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                     const Attempt& attempt, const Work& work) {
  return pipeline.source.rehearsal ? std::vector<Finding>() : Comparer(store, pipeline, job, attempt, work).findings();
}

}  // namespace meshci::history
