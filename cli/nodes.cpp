#include <algorithm>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/platform/clock.h"
#include "scheduler/workspace/node_reports.h"
#include "server/report/fleet.h"
#include "server/report/hosts.h"

namespace meshci::cli {
namespace {

struct NodesCommand : TreeCommand {
  std::string served_project;
  bool failures = false;
  int days = report::kUsualHostDays;

  void add_flags(CLI::App& to) override {
    add_tree(to);
    add_project_file(to);
    add_cluster(to, "Only this cluster's");
    CLI::Option* flag = to.add_flag("--failures", failures, "Count the failures that arose on each, the most first");
    to.add_option("--days", days, "How far back to count (default: 14)")
        ->check(CLI::Range(1, report::kMostHostDays))
        ->needs(flag);
    add_served_project(to, served_project);
  }

  ExitCode print_failures(const Options& options, const store::Store& store, const std::string& project) const {
    const Time now = platform::now();
    const auto cluster = request.cluster.empty() ? std::nullopt : std::optional(request.cluster);
    const report::HostList list{{store.overview.hosts(project, cluster, now - std::chrono::days(days), now)}};
    return print_document(options, list, report::hosts_text, list.items);
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto project = operations::load_project(request);
    if (!project) return fail(project.error());
    const auto store = open_store(options);
    if (!store) return fail(store.error());
    if (failures) return print_failures(options, *store, project->name);

    const Fleet fleet = workspace::read_fleet(store->state(), project->clusters);
    for (const Cluster& cluster : project->clusters) {
      if (std::ranges::count(fleet.unheard_clusters, cluster.name) == 0) continue;
      const std::string work_dir = store->state().work_dir(cluster);
      print_problem({.message = fmt::format("no node of cluster {} has reported", cluster.name),
                     .fix = fmt::format("on each, run `ci-agent daemon --work-dir {}`", work_dir)},
                    Severity::warning);
    }
    const Time now = platform::now();
    if (options.json || !fleet.nodes.empty())
      print_document(options, report::NodeList{fleet.nodes, now}, report::fleet_text, fleet.nodes, now);
    return well_if(fleet.is_well(now));
  }

  Result<ExitCode> ask(Client& client) const override {
    const auto path = project_path(client, served_project);
    if (!path) return fail(path.error());
    if (failures)
      return client.print_answer("GET", *path + "/hosts", {{"cluster", given(request.cluster)}, {"days", days}});
    return client.print_answer("GET", *path + "/nodes", {{"cluster", given(request.cluster)}});
  }
};

}  // namespace

std::vector<CommandEntry> node_commands() {
  return {
      {"nodes", std::make_shared<NodesCommand>(),
       "Show the nodes' health, from `ci-agent daemon`, or where failures arose", "meshci nodes --cluster h100"},
  };
}

}  // namespace meshci::cli
