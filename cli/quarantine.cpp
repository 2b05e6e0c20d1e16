#include "store/history/quarantine.h"

#include "cli/console.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "server/report/documents.h"
#include "server/report/history_text.h"

namespace meshci::cli {
namespace {

ExitCode print_quarantines(const Arguments& arguments, const std::vector<Quarantine>& quarantines) {
  print(arguments.json ? report::quarantines_json(quarantines, platform::now())
                       : report::quarantines_text(quarantines, platform::now(), style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

}  // namespace

Result<ExitCode> add_quarantine(const Arguments& arguments) {
  const Time now = platform::now();
  const auto end = history::quarantine_end(arguments.until, arguments.days.value_or(history::kQuarantineDays), now);
  if (!end) return fail(end.error());
  auto found = find_pipeline(arguments, store::Access::write);
  if (!found) return fail(found.error());
  const auto job = find_job(found->pipeline, arguments.job);
  if (!job) return fail(job.error());
  Quarantine asked = arguments.quarantine;
  asked.expires_at = *end;
  const auto added = history::add_quarantine(found->store, found->pipeline, *job, std::move(asked), now);
  if (!added) return fail(added.error());
  return print_quarantines(arguments, {*added});
}

Result<ExitCode> lift_quarantine(const Arguments& arguments) {
  auto store = open_store(arguments, store::Access::write);
  if (!store) return fail(store.error());
  const auto lifted = history::lift_quarantine(*store, arguments.quarantine.id, platform::now());
  if (!lifted) return fail(lifted.error());
  return print_quarantines(arguments, {*lifted});
}

Result<ExitCode> list_quarantines(const Arguments& arguments) {
  const auto store = open_store(arguments, store::Access::read);
  if (!store) return fail(store.error());
  std::vector<Quarantine> all = store->quarantines.all();
  if (!arguments.all) std::erase_if(all, [](const Quarantine& one) { return !one.holds_at(platform::now()); });
  if (all.empty()) print_aside("No job is in quarantine.\n");
  return print_quarantines(arguments, all);
}

}  // namespace meshci::cli
