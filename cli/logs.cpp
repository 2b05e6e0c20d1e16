#include <thread>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/inspect.h"
#include "cli/log_printer.h"
#include "cli/lookup.h"
#include "server/report/log_view.h"

namespace meshci::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFollowPause = 100ms;

// The job as it stood when that attempt was its last.
Result<Job> job_at(const Pipeline& pipeline, const Arguments& arguments) {
  auto job = find_job(pipeline, arguments.job);
  if (!job || !arguments.attempt || job->attempts.empty()) return job;
  if (*arguments.attempt < 1 || *arguments.attempt > std::ssize(job->attempts)) {
    return fail({.message = fmt::format("job {} has no attempt {}", job->plan.name, *arguments.attempt),
                 .fix = fmt::format("its attempts are 1 to {}", job->attempts.size())});
  }
  job->attempts.resize(*arguments.attempt);
  if (job->last_attempt()->ended() && !job->ended()) job->status = JobStatus::failed;
  return job;
}

}  // namespace

Result<ExitCode> print_log(const Arguments& arguments) {
  const auto found = find_pipeline(arguments, store::Access::read);
  if (!found) return fail(found.error());
  if (found->pipeline.logs_removed)
    return fail(
        {.message = "this pipeline's logs were older than the service keeps them", .fix = "a backup may have them"});
  auto job = job_at(found->pipeline, arguments);
  if (!job) return fail(job.error());
  if (const int world = job->plan.world_size(); arguments.rank && (*arguments.rank < 0 || *arguments.rank >= world)) {
    return fail({.message = fmt::format("job {} has no rank {}", job->plan.name, *arguments.rank),
                 .fix = fmt::format("its ranks are 0 to {}", world - 1)});
  }

  const store::Store& store = found->store;
  std::optional<report::LogView> view;
  LogPrinter printer(arguments);
  const auto print_line = [&](const logs::Line& line) { printer.add(line); };
  std::size_t attempts = 0;
  Pipeline pipeline = found->pipeline;
  // The job is read before its log, so a job seen to have ended has all its lines stored.
  while (true) {
    if (view) view->read_new(print_line);
    if (std::exchange(attempts, job->attempts.size()) < job->attempts.size()) {
      view.emplace(store, *job, arguments.rank).read_new(print_line);
    }
    if (!arguments.follow || job->ended() || pipeline.abandoned) break;
    printer.flush();
    std::this_thread::sleep_for(kFollowPause);
    pipeline = store.pipelines.with_job(pipeline.id, job->plan.name).value();
    job = job_at(pipeline, arguments);
    if (!job) return fail(job.error());
  }
  if (!view) return fail(pipeline.abandoned && !job->ended() ? abandonment(arguments, pipeline) : never_started(*job));
  printer.finish();
  if (job->ended() || !pipeline.abandoned) return ExitCode::all_is_well;
  print_problem(abandonment(arguments, pipeline), Severity::warning);
  return arguments.follow ? ExitCode::something_is_wrong : ExitCode::all_is_well;
}

}  // namespace meshci::cli
