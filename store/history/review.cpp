#include "store/history/review.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/regression/contrast.h"
#include "analysis/regression/flaky.h"
#include "analysis/triage/files.h"
#include "store/history/incidents.h"

namespace meshci::history {
namespace {

regression::RunContext context_of(const store::Store& store, const JobAt& at) {
  const Attempt& attempt = *at.job.last_attempt();
  const Work work = store.jobs.work_of(at.job.id);
  triage::Settings settings = triage::settings_of(work, triage::Lists::joined);
  settings["ci.nodes"] = std::to_string(at.job.plan.nodes);
  settings["ci.nproc_per_node"] = std::to_string(at.job.plan.gpus_per_node);
  settings["ci.time"] = to_short_text(at.job.plan.time_limit);
  settings["ci.command"] = work.command;
  if (const std::string& golden = work.expectation.golden_text; !golden.empty())
    settings["golden file"] = fmt::format("{:08x}", static_cast<std::uint32_t>(std::hash<std::string>()(golden)));
  return {at.where,
          at.dirty,
          store.observations.environment_of(attempt.id),
          attempt.engine_job.image,
          std::move(settings),
          attempt.placement.hosts};
}

bool tells_of_a_move(const Finding& finding) {
  return finding.is_about_change() || finding.kind == FindingKind::loss_moved;
}

regression::RunContext surroundings_of(const store::Store& store, const Run& run) {
  const Job job = store.jobs.find(run.job_id).value();
  const auto attempt = std::ranges::find(job.attempts, run.attempt_id, &Attempt::id);
  return {.environment = store.observations.environment_of(run.attempt_id), .image = attempt->engine_job.image};
}

// A run that ended before its Python started has no packages on record. That is no change of the environment.
void match_runs_without_python(const store::Store& store, std::vector<Run>& runs) {
  std::map<std::pair<std::string, std::string>, bool> are_alike;
  for (Run& failed : runs) {
    if (failed.passed()) continue;
    const auto passed = std::ranges::find_if(runs, [&](const Run& run) {
      if (!run.passed() || run.where.commit != failed.where.commit) return false;
      const auto [entry, is_new] = are_alike.try_emplace({run.surroundings, failed.surroundings}, true);
      if (is_new && run.surroundings != failed.surroundings) {
        const Contrast contrast = regression::contrast_of(surroundings_of(store, run), surroundings_of(store, failed));
        entry->second = !contrast.packages_known && contrast.differences.empty();
      }
      return entry->second;
    });
    if (passed != runs.end()) failed.surroundings = passed->surroundings;
  }
}

}  // namespace

Review review_of(const store::Store& store, const Pipeline& pipeline) {
  Review review = review_of_jobs(store, pipeline);
  review.incidents = incidents_after(store, pipeline.id, IncidentsOf::pipeline);
  return review;
}

Review review_of_jobs(const store::Store& store, const Pipeline& pipeline) {
  Review review;
  for (Retry& retry : store.jobs.retries_after(pipeline.id)) {
    const auto is_its = [&](const Job& job) { return job.status != JobStatus::passed && job.plan.name == retry.job; };
    if (std::ranges::any_of(pipeline.jobs, is_its)) review.retries.push_back(std::move(retry));
  }
  if (pipeline.source.rehearsal) return review;
  for (const Job& job : pipeline.jobs) {
    const Attempt* attempt = job.last_attempt();
    if (attempt == nullptr || (!attempt->diagnosis && std::ranges::none_of(attempt->findings, tells_of_a_move)))
      continue;
    const bool is_about_numbers = !attempt->diagnosis || attempt->diagnosis->category == Category::regression;
    if (const auto good = last_good_run(store, pipeline, job.plan.key(), is_about_numbers)) {
      review.contrasts[job.id] = contrast_between(store, {store.jobs.find(good->job_id).value(), good->where},
                                                  {job, store.timeline.milestone(pipeline.id), pipeline.source.dirty});
    }
  }
  return review;
}

Contrast contrast_between(const store::Store& store, const JobAt& before, const JobAt& after) {
  return regression::contrast_of(context_of(store, before), context_of(store, after));
}

std::optional<Run> last_good_run(const store::Store& store, const PipelineHeader& pipeline, const JobKey& key,
                                 bool by_its_numbers) {
  auto query = store::RunQuery::before(pipeline, key, 1);
  query.only_passed = true;
  query.only_unchanged = by_its_numbers;
  const std::vector<Run> runs = store.runs.matching(query);
  return runs.empty() ? std::nullopt : std::optional(runs.front());
}

std::optional<Flakiness> flakiness_of(const store::Store& store, store::RunQuery query) {
  query.with_bisections = true;
  std::vector<Run> runs = store.runs.matching(query);
  match_runs_without_python(store, runs);
  return regression::flakiness_of(runs);
}

std::vector<FlakyJob> flaky_jobs(const store::Store& store, const Pipeline& pipeline) {
  std::vector<FlakyJob> all;
  const auto last = store.timeline.last_before_next_run(pipeline);
  const std::set<JobKey> failed = store.overview.ever_failed(pipeline.project);
  for (const Job& job : pipeline.jobs) {
    if (!failed.contains(job.plan.key())) continue;
    auto query = store::RunQuery::latest(pipeline, job.plan.key(), regression::kFlakyRuns);
    query.up_to = last;
    if (auto found = flakiness_of(store, query)) all.push_back({job.plan.name, job.plan.owner, std::move(*found)});
  }
  std::ranges::stable_sort(all, std::greater(), [](const FlakyJob& one) { return one.flakiness.rate(); });
  return all;
}

}  // namespace meshci::history
