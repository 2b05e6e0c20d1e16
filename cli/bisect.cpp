#include <algorithm>

#include "cli/console.h"
#include "cli/drive.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "server/operations/bisection_choice.h"
#include "server/report/bisection_text.h"
#include "server/report/documents.h"

namespace meshci::cli {
namespace {

operations::GivenLimits limits_given(const Arguments& arguments) {
  const BisectionLimits& limits = arguments.bisect.limits;
  return {arguments.parallel, limits.gpu_hours, limits.repeats, limits.fresh};
}

Result<Bisection> bisection_meant(const Arguments& arguments, const store::Store& store) {
  const operations::GivenLimits given = limits_given(arguments);
  if (arguments.bisection) return operations::bisection_to_resume(store, *arguments.bisection, given, platform::now());
  if (arguments.request.jobs.empty()) {
    return fail({.message = "there is no job to bisect",
                 .fix = "name one with --job, or an unfinished bisection with --resume"});
  }
  return operations::bisection_for(arguments.request, arguments.bisect, store, platform::now())
      .map([&](Bisection asked) { return operations::bisection_to_run(store, std::move(asked), given); });
}

void print_bisection(const Arguments& arguments, const Bisection& bisection) {
  print(arguments.json ? report::bisection_json(bisection)
                       : report::bisection_text(bisection, invocation_of(arguments), style_for(STDOUT_FILENO)));
}

}  // namespace

Result<ExitCode> bisect(const Arguments& arguments) {
  auto store = open_store(arguments, arguments.bisection ? store::Access::write : store::Access::create);
  if (!store) return fail(store.error());
  auto bisection = bisection_meant(arguments, *store);
  if (bisection && bisection->can_go_on())
    bisection =
        drive(arguments, *store, operations::taken_over(*bisection, limits_given(arguments)), listen_for_signals());
  if (!bisection) return fail(bisection.error());
  if (!arguments.json) print_aside("\n");
  print_bisection(arguments, *bisection);
  return bisection->culprit ? ExitCode::all_is_well : ExitCode::something_is_wrong;
}

Result<ExitCode> bisections(const Arguments& arguments) {
  const auto store = open_store(arguments, store::Access::read);
  if (!store) return fail(store.error());
  if (arguments.bisection) {
    const auto one = operations::stored_bisection(*store, *arguments.bisection);
    if (!one) return fail(one.error());
    print_bisection(arguments, *one);
    return ExitCode::all_is_well;
  }
  std::vector<Bisection> all = store->bisections.all();
  std::ranges::reverse(all);
  if (all.empty()) print_aside("Nothing has been bisected.\n");
  if (arguments.json || !all.empty())
    print(arguments.json ? report::bisections_json(all) : report::bisections_text(all, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

}  // namespace meshci::cli
