#include <algorithm>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "scheduler/workspace/node_reports.h"
#include "server/report/fleet.h"

namespace meshci::cli {

Result<ExitCode> nodes(const Arguments& arguments) {
  const auto project = operations::load_project(arguments.request);
  if (!project) return fail(project.error());
  const auto store = open_store(arguments, store::Access::read);
  if (!store) return fail(store.error());

  const Fleet fleet = workspace::read_fleet(store->state(), project->clusters);
  for (const Cluster& cluster : project->clusters) {
    if (std::ranges::count(fleet.unheard_clusters, cluster.name) == 0) continue;
    const std::string work_dir = store->state().work_dir(cluster);
    print_problem({.message = fmt::format("no node of cluster {} has reported", cluster.name),
                   .fix = fmt::format("on each, run `ci-agent daemon --work-dir {}`", work_dir)},
                  Severity::warning);
  }
  const Time now = platform::now();
  if (arguments.json) {
    print(report::fleet_json(fleet.nodes, now));
  } else if (!fleet.nodes.empty()) {
    print(report::fleet_text(fleet.nodes, now, style_for(STDOUT_FILENO)));
  }
  return fleet.is_well(now) ? ExitCode::all_is_well : ExitCode::something_is_wrong;
}

}  // namespace meshci::cli
