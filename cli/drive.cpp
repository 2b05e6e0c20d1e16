#include "cli/drive.h"

#include <csignal>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "server/report/bisection_text.h"
#include "store/sql/attendance.h"

namespace meshci::cli {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr auto kPause = 100ms;
// By then the driver has killed the jobs, unless it is suspended.
constexpr auto kCancelPatience = policy::kAgentPatience + 15s;

// A second interrupt, or a cancel that gets no answer, ends only the waiting.
Pipeline drive_to_end(store::Store& store, std::int64_t id, driver::Driver::Setup setup,
                      const platform::SignalQueue& signals) {
  const platform::Descriptor attendance = store::attend(store.state(), id);
  driver::Driver driver(store, std::move(setup));
  Progress progress;
  store::Watch watch(store);
  std::optional<Steady::time_point> give_up_at;
  int interrupts = watch.pipeline(id).cancel_requested_at ? 1 : 0;
  for (auto pause = 0ms;;) {
    for (const int signal : signals.take(pause)) {
      if (signal == SIGCHLD || ++interrupts > 1) continue;
      store.pipelines.request_cancel(id, platform::now());
      progress.say("Cancelling. Interrupt again to leave without waiting for the jobs to stop.");
    }
    pause = driver.tick(platform::moment()) ? 0ms : kPause;
    const Pipeline& pipeline = watch.pipeline(id);
    progress.update(pipeline, platform::now());
    if (pipeline.ended() || interrupts > 1) return pipeline;
    if (pipeline.cancel_requested_at && !give_up_at) give_up_at = Steady::now() + kCancelPatience;
    if (give_up_at && Steady::now() > *give_up_at && pause > 0ms) {
      progress.say("The jobs were told to stop, but the meshci that drives them does not answer. Is it suspended?");
      return pipeline;
    }
  }
}

void print_new_results(const Bisection& bisection, std::set<std::string>& said) {
  for (const Tested& tested : bisection.tested) {
    const std::string line = report::tested_text(bisection, tested);
    if (tested.verdict == CommitVerdict::untested || !said.insert(line).second) continue;
    const std::string left = bisection.suspects.empty() ? "" : fmt::format(" ({} left)", bisection.suspects.size());
    print_remark(line + left);
  }
}

void drive_to_end(store::Store& store, operations::Bisector& bisector, const platform::SignalQueue& signals) {
  driver::Driver driver(store, driver::Driver::usual_setup());
  std::set<std::string> said;
  std::size_t warned = 0;
  int interrupts = 0;
  for (auto pause = 0ms;; pause = driver.tick(platform::moment()) ? 0ms : kPause) {
    for (const int signal : signals.take(pause)) {
      if (signal == SIGCHLD || ++interrupts > 1) continue;
      bisector.cancel(platform::now());
      print_aside("Cancelling. Interrupt again to leave without waiting for the jobs to stop.\n");
    }
    bisector.advance(platform::now());
    while (warned < bisector.warnings().size()) print_problem(bisector.warnings()[warned++], Severity::warning);
    print_new_results(bisector.bisection(), said);
    if (bisector.is_over() || interrupts > 1) return;
  }
}

}  // namespace

platform::SignalQueue listen_for_signals() {
  std::signal(SIGPIPE, SIG_IGN);  // `meshci run | head` must not abandon its jobs.
  std::signal(SIGXFSZ, SIG_IGN);
  return platform::SignalQueue({SIGINT, SIGTERM, SIGCHLD});
}

Pipeline drive(const Options& options, store::Store& store, std::int64_t id, driver::Driver::Setup setup,
               const platform::SignalQueue& signals) {
  try {
    return drive_to_end(store, id, std::move(setup), signals);
  } catch (const std::runtime_error& error) {
    throw EnvironmentError(
        fmt::format("{}. Jobs that had started go on. Mend this and run `{}`, or cancel the pipeline", error.what(),
                    invocation_of(options).command({"resume", std::to_string(id)})));
  }
}

Result<Bisection> drive(const Options& options, store::Store& store, Bisection bisection,
                        const platform::SignalQueue& signals) {
  auto bisector = operations::Bisector::open(store, std::move(bisection));
  if (!bisector) return fail(bisector.error());
  const Bisection& current = bisector->bisection();
  print_remark(fmt::format("Bisection {}: {} {}, job {}", current.id, current.goal.project, current.goal.scope,
                           current.goal.job));
  try {
    drive_to_end(store, *bisector, signals);
  } catch (const std::runtime_error& error) {
    throw EnvironmentError(
        fmt::format("{}. Mend this and run `{}`", error.what(),
                    invocation_of(options).command({"bisect", "--resume", std::to_string(current.id)})));
  }
  return current;
}

}  // namespace meshci::cli
