#include "store/history/baseline.h"

#include <algorithm>

namespace meshci::history {
namespace {

constexpr std::size_t kGoodRuns = 5;
constexpr std::size_t kPassedRuns = 15;
// How far back a recipe that has been put back finds its old baseline.
constexpr int kRunsSearched = 40;

class RunFinder {
 public:
  RunFinder(const store::Store& store, const PipelineHeader& pipeline, const Job& job, const Attempt& attempt,
            const Work& work)
      : store_(store),
        pipeline_(pipeline),
        job_(job),
        setup_{job.plan, work, gpu_of(attempt.id), pipeline.source.variable} {}

  EarlierRuns before() {
    auto query = store::RunQuery::before(pipeline_, job_.plan.key(), kRunsSearched);
    query.only_passed = true;
    const std::vector<Run> passed = store_.runs.matching(query);
    const std::vector<const Run*> alike = alike_among(passed, kPassedRuns);
    EarlierRuns found{.passed = in_stretches(alike)};

    const auto accepted = store_.acceptances.latest(pipeline_, job_.plan.key());
    const auto is_current = [&](const Run& run) {
      return !accepted || (run.where.position > accepted->run.position && run.where.time > accepted->time);
    };
    // Warnings can go on for longer than those runs reach.
    query.only_unchanged = true;
    const std::vector<Run> unchanged = store_.runs.matching(query);
    for (const Run* run : alike_among(unchanged, kGoodRuns)) {
      if (is_current(*run)) found.good.push_back(curves_of(run->job_id, run->attempt_id));
    }
    std::optional<Job> latest = passed.empty() ? std::nullopt : store_.jobs.find(passed.front().job_id);
    if (const auto first = accepted ? store_.jobs.find(accepted->job_id) : std::nullopt) {
      if (passed.empty() || !is_current(passed.front())) latest = first;
      if (!change_since(*first)) add_accepted(*first, alike.empty() || !is_current(*alike.front()), found);
    }
    if (found.good.empty()) add_restart(latest ? latest : before_moving(), found);
    return found;
  }

  std::vector<Curves> around() {
    auto query = store::RunQuery::through(pipeline_, job_.plan.key(), kRunsSearched);
    query.only_passed = true;
    const std::vector<Run> earlier = store_.runs.matching(query);
    std::vector<const Run*> alike = alike_among(earlier, kPassedRuns);
    std::vector<Curves> found = in_stretches(alike);
    if (alike.size() == kPassedRuns) return found;
    query = store::RunQuery::latest(pipeline_, job_.plan.key(), kRunsSearched);
    query.only_passed = true;
    std::vector<Run> later = store_.runs.matching(query);
    std::erase_if(later, [&](const Run& run) { return std::ranges::count(earlier, run.job_id, &Run::job_id) > 0; });
    // The gap from the first to the next is left out, since it is the one in question.
    found.emplace_back();
    std::ranges::move(in_stretches(alike_among(later, kPassedRuns - alike.size())), std::back_inserter(found));
    return found;
  }

 private:
  std::string gpu_of(std::int64_t attempt_id) const {
    Environment environment = store_.observations.environment_of(attempt_id).value_or(Environment{});
    return std::move(environment.versions["gpu"]);
  }

  std::optional<Restart> change_since(const Job& earlier) const {
    return change_since(earlier, gpu_of(earlier.last_attempt()->id));
  }

  std::optional<Restart> change_since(const Job& earlier, const std::string& gpu) const {
    return change_between({earlier.plan, store_.jobs.work_of(earlier.id), gpu}, setup_);
  }

  // Returns the first `limit` runs that had this job's recipe, size and GPU.
  std::vector<const Run*> alike_among(const std::vector<Run>& runs, std::size_t limit) {
    std::vector<const Run*> alike;
    for (const Run& run : runs) {
      if (alike.size() == limit) break;
      const auto [known, is_new] = seen_.try_emplace(run.job_id);
      if (is_new) {
        const Job job = store_.jobs.find(run.job_id).value();
        const auto [gpu, is_unread] = gpus_.try_emplace(run.surroundings);
        if (is_unread) gpu->second = gpu_of(run.attempt_id);
        known->second = {!change_since(job, gpu->second), job.last_attempt()->placement.gpu_use == GpuUse::shared};
      }
      if (known->second.is_alike) alike.push_back(&run);
    }
    return alike;
  }

  Curves curves_of(std::int64_t job_id, std::int64_t attempt_id) const {
    Curves curves = store_.attempts.curves_of(attempt_id);
    // Ranks that share a GPU are slow through no fault of the code.
    if (!seen_.at(job_id).shared_gpus) return curves;
    for (Curve& curve : curves) {
      for (Step& step : curve) step.tps = step.seconds = std::nullopt;
    }
    return curves;
  }

  // `runs` are newest first. An empty entry marks each acceptance, since the gap across one is not noise.
  std::vector<Curves> in_stretches(const std::vector<const Run*>& runs) const {
    std::vector<Acceptance> acceptances = runs.size() > 1 ? store_.acceptances.all() : std::vector<Acceptance>();
    std::erase_if(acceptances,
                  [&](const Acceptance& one) { return one.project != pipeline_.project || one.job != job_.plan.name; });
    std::vector<Curves> all;
    for (std::size_t index = runs.size(); index-- > 0;) {
      const auto is_between = [&](const Acceptance& one) {
        return runs[index + 1]->where.time < one.time && one.run.time <= runs[index]->where.time;
      };
      if (!all.empty() && std::ranges::any_of(acceptances, is_between)) all.emplace_back();
      all.push_back(curves_of(runs[index]->job_id, runs[index]->attempt_id));
    }
    return all;
  }

  void add_accepted(const Job& job, bool is_latest, EarlierRuns& found) {
    const Attempt& attempt = *job.last_attempt();
    seen_[job.id] = {true, attempt.placement.gpu_use == GpuUse::shared};
    const Curves curves = curves_of(job.id, attempt.id);
    if (found.good.size() < kGoodRuns) found.good.push_back(curves);
    if (is_latest) found.passed.insert(found.passed.end(), {Curves(), curves});
  }

  // History is kept by recipe file and cluster, so a job that has moved has none.
  std::optional<Job> before_moving() const {
    const auto night = store_.timeline.latest_night({pipeline_.source.branch, pipeline_.project, pipeline_.scope});
    if (!night || *night == pipeline_.id) return std::nullopt;
    const auto job = store_.pipelines.job_named(store_.pipelines.header(*night).value(), job_.plan.name);
    return job && job->plan.key() != job_.plan.key() && !job->attempts.empty() ? job : std::nullopt;
  }

  void add_restart(const std::optional<Job>& latest, EarlierRuns& found) const {
    if (!latest || latest->last_attempt()->metrics.steps == 0) return;
    found.restart = change_since(*latest);
    if (found.restart) found.before_restart = store_.attempts.curves_of(latest->last_attempt()->id);
  }

  struct Seen {
    bool is_alike = false;
    bool shared_gpus = false;
  };

  const store::Store& store_;
  const PipelineHeader& pipeline_;
  const Job& job_;
  JobSetup setup_;
  std::map<std::int64_t, Seen> seen_;        // By job.
  std::map<std::string, std::string> gpus_;  // By a run's surroundings, which list every package and seldom change.
};

}  // namespace

regression::Baseline EarlierRuns::baseline_of(std::size_t phase) const {
  return {good.size() == 1 ? "its last good run" : "its last good runs",
          regression::typical_curve(phase_of_each(good, phase)), phase_of_each(passed, phase)};
}

EarlierRuns earlier_runs_of(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                            const Attempt& attempt, const Work& work) {
  return RunFinder(store, pipeline, job, attempt, work).before();
}

std::vector<Curves> runs_around(const store::Store& store, const PipelineHeader& pipeline, const Job& job) {
  return RunFinder(store, pipeline, job, *job.last_attempt(), store.jobs.work_of(job.id)).around();
}

std::vector<Curve> phase_of_each(const std::vector<Curves>& runs, std::size_t phase) {
  std::vector<Curve> curves;
  curves.reserve(runs.size());
  for (const Curves& run : runs) curves.push_back(curve_in(run, phase));
  return curves;
}

}  // namespace meshci::history
