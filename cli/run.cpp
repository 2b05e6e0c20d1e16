#include <fmt/core.h>

#include "cli/console.h"
#include "cli/drive.h"
#include "cli/inspect.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "scheduler/driver/driver.h"
#include "server/operations/auto_bisect.h"
#include "server/operations/doctor.h"
#include "server/operations/history.h"
#include "server/operations/trials.h"
#include "server/report/bisection_text.h"
#include "server/report/checkup.h"
#include "server/report/documents.h"
#include "server/report/junit.h"
#include "store/history/review.h"
#include "store/sql/copies.h"

namespace meshci::cli {
namespace {

// They share one budget. What goes wrong with them must not cost the pipeline its report.
void bisect_incidents(const Arguments& arguments, store::Store& store, const Pipeline& pipeline,
                      const platform::SignalQueue& signals) {
  double left = pipeline.policy.bisect.value_or(BisectPolicy{}).gpu_hours;
  try {
    for (Bisection& due : operations::bisections_due_after(store, pipeline, platform::now())) {
      if (due.status == BisectionStatus::running) {
        due.limits.gpu_hours = std::max(left, 0.0);
        auto done = drive(arguments, store, due, signals);
        if (!done) {
          print_problem(done.error(), Severity::warning);
          continue;
        }
        due = std::move(*done);
        print_aside(report::bisection_text(due, invocation_of(arguments), style_for(STDERR_FILENO)));
        if (due.status == BisectionStatus::cancelled) return;
      }
      left -= due.gpu_hours;
    }
  } catch (const std::runtime_error& error) {
    print_problem({.message = error.what()}, Severity::warning);
  }
}

ExitCode finish(const Arguments& arguments, store::Store& store, const Pipeline& pipeline,
                const platform::SignalQueue& signals) {
  if (!arguments.junit.empty()) {
    platform::replace_file(std::filesystem::absolute(arguments.junit),
                           report::junit_xml(pipeline, history::review_of(store, pipeline)), 0666);
  }
  // The service bisects after its own pipelines.
  if (!pipeline.source.trigger) bisect_incidents(arguments, store, pipeline, signals);
  if (!arguments.json) print_aside("\n");
  const ExitCode verdict = print_report(arguments, store, pipeline);
  return pipeline.ended() ? verdict : ExitCode::something_is_wrong;
}

void announce(const Arguments& arguments, const Pipeline& pipeline, std::int64_t id, const store::Store& store) {
  const report::Style style = style_for(STDERR_FILENO);
  for (const Job& job : pipeline.jobs) {
    for (const Problem& problem : job.plan.problems) {
      if (job.status == JobStatus::queued) print_aside(report::problem_text(job.plan, problem, style));
    }
  }
  print_aside(style.paint(report::Tone::strong,
                          fmt::format("Pipeline {}: {} {}, {}", id, pipeline.project, report::scope_text(pipeline),
                                      report::counted(std::ssize(pipeline.jobs), "job"))) +
              "\n");
  if (store.duties.is_paused()) print_aside("The service's queue is paused. While that service runs, no job starts.\n");
  for (const Pipeline& other : store.pipelines.running()) {
    if (other.id >= id || other.project != pipeline.project) continue;
    if (other.abandoned) print_problem(abandonment(arguments, other), Severity::warning);
    if (!other.abandoned) {
      print_aside(fmt::format("Pipeline {} is running, and has first call on the nodes.\n", other.id));
    }
  }
}

void say_if_copied(const store::Store& store, const Pipeline& pipeline) {
  const auto original = store::original_of(store.database(), pipeline.id);
  if (!original || pipeline.status != PipelineStatus::cancelled) return;
  print_problem(
      {store.state().path, 0,
       fmt::format("this is a copy of {}. What was unfinished counts as cancelled here, and goes on there", *original),
       "to stop or resume those jobs, name the original with --state"},
      Severity::warning);
}

// Its jobs are an ordinary pipeline, so their logs are kept and Ctrl-C cancels them.
Result<Pipeline> try_out(const Arguments& arguments, store::Store& store, operations::Planned trial,
                         const platform::SignalQueue& signals) {
  operations::Request request = arguments.request;
  request.retries = 0;
  request.purpose = Purpose::doctor;
  auto setup = driver::Driver::usual_setup();
  const auto prepared = operations::prepare_pipeline(request, std::move(trial), store.state(), platform::now());
  if (!prepared) return fail(prepared.error());
  const auto [id, attendance] = store.pipelines.add(prepared->pipeline);
  print_aside(fmt::format("Pipeline {}: trying cluster {}\n", id, prepared->pipeline.clusters.at(0).name));
  return drive(arguments, store, id, std::move(setup), signals);
}

}  // namespace

Result<ExitCode> doctor(const Arguments& arguments) {
  const auto wait = parse_slurm_time(arguments.wait);
  if (!wait)
    return fail(
        {.message = fmt::format("--wait is '{}', which is not a time", arguments.wait), .fix = "write it as HH:MM:SS"});
  const auto project = operations::load_project(arguments.request);
  if (!project) return fail(project.error());
  for (const InputError& warning : project->warnings) print_problem(warning, Severity::warning);
  auto store = open_store(arguments, store::Access::create);
  if (!store) return fail(store.error());

  const platform::SignalQueue signals = listen_for_signals();
  const auto has_failed = [](const Checkup& some) {
    return std::ranges::count(some, CheckStatus::failed, &Check::status) > 0;
  };
  Checkup checks;
  for (const Cluster& cluster : project->clusters) {
    const Checkup first = operations::check_from_here(cluster, store->state());
    checks.insert(checks.end(), first.begin(), first.end());
    if (has_failed(first)) continue;
    const auto pipeline = try_out(arguments, *store, operations::trial_on(*project, cluster, *wait), signals);
    if (!pipeline) return fail(pipeline.error());
    std::ranges::move(operations::check_trial(*store, *pipeline), std::back_inserter(checks));
    if (pipeline->cancel_requested_at) break;
  }
  print(arguments.json ? report::checkup_json(checks) : report::checkup_text(checks, style_for(STDOUT_FILENO)));
  return has_failed(checks) ? ExitCode::something_is_wrong : ExitCode::all_is_well;
}

Result<ExitCode> run(const Arguments& arguments) {
  auto planned = find_plan(arguments);
  if (!planned) return fail(planned.error());
  if (const auto runnable = operations::check_runnable(arguments.request, *planned); !runnable)
    return fail(runnable.error());
  auto store = open_store(arguments, store::Access::create);
  if (!store) return fail(store.error());
  if (const std::string& why = planned->plan.selection; !why.empty())
    print_aside(style_for(STDERR_FILENO).paint(report::Tone::plain, why) + "\n");
  auto setup = driver::Driver::usual_setup();
  operations::choose_trials(arguments.request, *planned, *store, platform::now());
  operations::mark_touched(arguments.request, *planned, *store);
  const auto prepared =
      operations::prepare_pipeline(arguments.request, std::move(*planned), store->state(), platform::now());
  if (!prepared) return fail(prepared.error());
  for (const InputError& warning : prepared->warnings) print_problem(warning, Severity::warning);

  const platform::SignalQueue signals = listen_for_signals();
  const auto [id, attendance] = store->pipelines.add(prepared->pipeline);
  announce(arguments, prepared->pipeline, id, *store);
  return finish(arguments, *store, drive(arguments, *store, id, std::move(setup), signals), signals);
}

Result<ExitCode> resume(const Arguments& arguments) {
  auto found = find_pipeline(arguments, store::Access::write);
  if (!found) return fail(found.error());
  auto& [store, pipeline] = *found;
  say_if_copied(store, pipeline);
  if (pipeline.ended() && !pipeline.policy.bisect && arguments.junit.empty())
    return print_report(arguments, store, pipeline);
  if (const auto reachable = operations::check_commands(pipeline.clusters); !reachable) return fail(reachable.error());
  auto setup = driver::Driver::usual_setup();
  const platform::SignalQueue signals = listen_for_signals();
  if (!pipeline.ended()) pipeline = drive(arguments, store, pipeline.id, std::move(setup), signals);
  return finish(arguments, store, pipeline, signals);
}

Result<ExitCode> cancel(const Arguments& arguments) {
  auto found = find_pipeline(arguments, store::Access::write);
  if (!found) return fail(found.error());
  auto& [store, pipeline] = *found;
  say_if_copied(store, pipeline);
  const bool had_ended = pipeline.ended();
  if (!had_ended) {
    store.pipelines.request_cancel(pipeline.id, platform::now());
    print_aside(fmt::format("Cancelling pipeline {}, and waiting for its jobs to stop.\n", pipeline.id));
    pipeline = drive(arguments, store, pipeline.id, driver::Driver::usual_setup(), listen_for_signals());
  }
  print(arguments.json ? report::pipeline_json(pipeline, history::review_of(store, pipeline))
                       : fmt::format("Pipeline {} {}{}: {}\n", pipeline.id, had_ended ? "had already ended, " : "",
                                     name_of(pipeline.status), report::tally(pipeline)));
  return pipeline.ended() ? ExitCode::all_is_well : ExitCode::something_is_wrong;
}

}  // namespace meshci::cli
