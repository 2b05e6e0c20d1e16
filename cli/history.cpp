#include <algorithm>

#include <climits>
#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "server/api/one_file.h"
#include "server/report/documents.h"
#include "server/report/history_text.h"
#include "server/report/junit.h"
#include "server/report/morning.h"
#include "store/history/morning.h"
#include "store/history/review.h"
#include "store/history/shifts.h"

namespace meshci::cli {

Result<ExitCode> morning(const Arguments& arguments) {
  if ((arguments.json && arguments.format != "text" && arguments.format != "json") ||
      (arguments.owner && (arguments.format == "junit" || arguments.format == "html"))) {
    return fail({.message = fmt::format("--format {} does not go with {}", arguments.format,
                                        arguments.json ? "--json" : "--owner"),
                 .fix = "leave one of them out"});
  }
  if (arguments.format == "html" && is_terminal(STDOUT_FILENO))
    return fail({.message = "the page is not for a terminal", .fix = "send it to a file: add > night.html"});
  const auto found = find_night(arguments);
  if (!found) return fail(found.error());
  const auto& [store, pipeline] = *found;
  if (arguments.format == "junit") {
    print(report::junit_xml(pipeline, history::review_of(store, pipeline)));
    return ExitCode::all_is_well;
  }
  if (arguments.format == "html") {
    print(api::one_file(store, pipeline));
    return ExitCode::all_is_well;
  }
  const Morning news = history::morning_after(store, pipeline, arguments.owner);
  if (arguments.owner && news.pipeline.jobs.empty()) {
    print_problem({.message = fmt::format("no job of pipeline {} belongs to '{}'", pipeline.id, *arguments.owner)},
                  Severity::warning);
  }
  const report::Invocation invocation = invocation_of(arguments);
  print(arguments.json || arguments.format == "json" ? report::morning_json(news, invocation)
        : arguments.format == "markdown"             ? report::morning_markdown(news, invocation)
                                         : report::morning_text(news, invocation, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

Result<ExitCode> regressions(const Arguments& arguments) {
  const auto found = find_night(arguments);
  if (!found) return fail(found.error());
  const std::vector<Shift> shifts =
      history::shifts_up_to(found->store, found->pipeline, arguments.all ? INT_MAX : history::kRecentRuns);
  if (shifts.empty()) print_aside(fmt::format("As of pipeline {} no metric has changed.\n", found->pipeline.id));
  print(arguments.json ? report::shifts_json(shifts) : report::shifts_text(shifts, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

Result<ExitCode> history(const Arguments& arguments) {
  const auto found = find_pipeline(arguments, store::Access::read);
  if (!found) return fail(found.error());
  const auto job = find_job(found->pipeline, arguments.job);
  if (!job) return fail(job.error());
  const std::vector<Series> all = found->store.runs.series_of(found->pipeline, job->plan.key(), arguments.limit);
  const auto milestones = found->store.timeline.milestones_of(all);
  if (all.empty())
    print_aside("This job has no history on this branch. Only complete runs of committed trees count.\n");
  if (arguments.json || !all.empty()) {
    print(arguments.json ? report::history_json(all, milestones)
                         : report::history_text(all, milestones, style_for(STDOUT_FILENO)));
  }
  return ExitCode::all_is_well;
}

Result<ExitCode> flaky(const Arguments& arguments) {
  const auto found = find_night(arguments);
  if (!found) return fail(found.error());
  const std::vector<Flakiness> jobs = history::flaky_jobs(found->store, found->pipeline);
  if (jobs.empty())
    print_aside(fmt::format("No job of pipeline {} has both passed and failed at one commit.\n", found->pipeline.id));
  if (arguments.json || !jobs.empty())
    print(arguments.json ? report::flaky_json(jobs) : report::flaky_text(jobs, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

}  // namespace meshci::cli
