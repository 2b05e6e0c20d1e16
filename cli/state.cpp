#include "server/operations/prune.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "server/report/service_text.h"

namespace meshci::cli {

Result<ExitCode> prune(const Arguments& arguments) {
  const auto store = open_store(arguments, arguments.dry_run ? store::Access::read : store::Access::write);
  if (!store) return fail(store.error());
  const Pruned pruned = operations::prune(*store,
                                          {.files = std::chrono::days(arguments.files_days),
                                           .logs = std::chrono::days(arguments.logs_days),
                                           .dry_run = arguments.dry_run},
                                          platform::now());
  for (const std::string& path : pruned.left) {
    print_problem({path, 0, "this could not be removed", "check who owns it"}, Severity::warning);
  }
  print(arguments.json ? report::pruned_json(pruned, arguments.dry_run)
                       : report::pruned_text(pruned, arguments.dry_run));
  return pruned.left.empty() ? ExitCode::all_is_well : ExitCode::something_is_wrong;
}

}  // namespace meshci::cli
