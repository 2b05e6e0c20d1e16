#include "cli/inspect.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "server/report/documents.h"
#include "server/report/history_text.h"
#include "server/report/usage.h"
#include "store/history/review.h"

namespace meshci::cli {
namespace {

struct FoundAttempt {
  store::Store store;
  Attempt attempt;
};

Result<FoundAttempt> find_attempt(const Arguments& arguments) {
  auto found = find_pipeline(arguments, store::Access::read);
  if (!found) return fail(found.error());
  const auto job = find_job(found->pipeline, arguments.job);
  if (!job) return fail(job.error());
  if (job->attempts.empty()) return fail(never_started(*job));
  return FoundAttempt{std::move(found->store), *job->last_attempt()};
}

}  // namespace

ExitCode print_report(const Arguments& arguments, const store::Store& store, const Pipeline& pipeline) {
  const auto seen = history::review_of(store, pipeline);
  print(arguments.json ? report::pipeline_json(pipeline, seen)
                       : report::pipeline_text(pipeline, seen, store.state(), invocation_of(arguments), platform::now(),
                                               style_for(STDOUT_FILENO)));
  const bool is_well = pipeline.status == PipelineStatus::passed || pipeline.status == PipelineStatus::running;
  return is_well ? ExitCode::all_is_well : ExitCode::something_is_wrong;
}

InputError abandonment(const Arguments& arguments, const Pipeline& pipeline) {
  const report::Invocation invocation = invocation_of(arguments);
  const std::string id = std::to_string(pipeline.id);
  if (pipeline.source.trigger) {
    return {.message = fmt::format("pipeline {} is unfinished, and its service is not running", id),
            .fix = "start `meshci serve` again"};
  }
  if (const auto bisection = pipeline.source.bisection) {
    return {.message = fmt::format("pipeline {} is unfinished, and nothing carries on its bisection", id),
            .fix = fmt::format("`{}`, or `{}`", invocation.command({"bisect", "--resume", std::to_string(*bisection)}),
                               invocation.command({"cancel", id}))};
  }
  return {.message = fmt::format("pipeline {} is unfinished, and its `meshci run` is gone", id),
          .fix = fmt::format("`{}`, or `{}`", invocation.command({"resume", id}), invocation.command({"cancel", id}))};
}

Result<ExitCode> show(const Arguments& arguments) {
  const auto found = find_pipeline(arguments, store::Access::read);
  if (!found) return fail(found.error());
  const ExitCode verdict = print_report(arguments, found->store, found->pipeline);
  if (found->pipeline.abandoned) print_problem(abandonment(arguments, found->pipeline), Severity::warning);
  return verdict;
}

Result<ExitCode> list(const Arguments& arguments) {
  const auto store = open_store(arguments, store::Access::read);
  if (!store) return fail(store.error());
  const std::vector<std::int64_t> pipelines = store->listings.pipelines({}, INT64_MAX, arguments.limit);
  if (arguments.json) {
    print(report::pipelines_json(*store, pipelines));
  } else if (pipelines.empty()) {
    print_aside(
        fmt::format("There is no pipeline in {} yet. `meshci run` starts one.\n", store->state().path.string()));
  } else {
    print(report::pipelines_text(*store, pipelines, platform::now(), style_for(STDOUT_FILENO)));
  }
  return ExitCode::all_is_well;
}

Result<ExitCode> steps(const Arguments& arguments) {
  const auto found = find_attempt(arguments);
  if (!found) return fail(found.error());
  const Curves curves = found->store.attempts.curves_of(found->attempt.id);
  if (curves.back().empty())
    print_aside("No step was recognised in this job's output. docs/recipes.md lists the forms.\n");
  print(arguments.json ? report::steps_json(curves) : report::steps_text(curves, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

Result<ExitCode> samples(const Arguments& arguments) {
  const auto found = find_attempt(arguments);
  if (!found) return fail(found.error());
  const std::vector<Event> taken = found->store.observations.samples_of(found->attempt.id);
  if (taken.empty()) print_aside("This job has no samples. The first is taken after a second.\n");
  print(arguments.json ? report::samples_json(taken) : report::samples_text(taken, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

Result<ExitCode> environment(const Arguments& arguments) {
  const auto found = find_attempt(arguments);
  if (!found) return fail(found.error());
  const Attempt& attempt = found->attempt;
  const auto recorded = found->store.observations.environment_of(attempt.id);
  if (!recorded) print_aside("The agent has recorded no packages or versions of this attempt.\n");
  const Environment known = recorded.value_or(Environment{});
  print(arguments.json ? report::environment_json(attempt, known)
                       : report::environment_text(attempt, known, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

}  // namespace meshci::cli
