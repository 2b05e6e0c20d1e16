#include "server/operations/bisect.h"

#include <algorithm>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/drive.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/platform/clock.h"
#include "server/report/bisection_text.h"
#include "server/report/history_documents.h"
#include "store/history/lookup.h"

namespace meshci::cli {
namespace {

ExitCode print_bisection(const Options& options, const Bisection& bisection) {
  return print_document(options, report::BisectionDocument{bisection}, report::bisection_text, bisection,
                        invocation_of(options));
}

struct BisectCommand : TreeCommand {
  operations::BisectRequest asked;
  std::string project;

  void add_flags(CLI::App& to) override {
    add_tree(to);
    add_scope(to);
    add_repeated(to, "--job", request.jobs, "NAME", "The job to follow");
    add_project_file(to);
    add_cluster(to);
    to.add_option("--branch", request.branch, "Whose last good run is meant (default: the one that is checked out)")
        ->type_name("NAME");
    auto* good = to.add_option("--good", asked.good, "Where it works (default: its last good run)")->type_name("REV");
    auto* bad = to.add_option("--bad", asked.bad, "Where it does not (default: HEAD)")->type_name("REV");
    auto* metric =
        to.add_option("--metric", asked.metric, "Follow this number, and not a failure: tps, peak_mem_gib, ...")
            ->type_name("NAME");
    to.add_option("--threshold", asked.threshold, "Between its good and bad values (default: halfway)")->needs(metric);
    auto* values = to.add_option("--values", asked.values, "Try these in place of commits, from the good to the bad")
                       ->delimiter(',')
                       ->allow_extra_args(false)
                       ->type_name("A,B,...")
                       ->excludes(good, bad);
    values->needs(to.add_option("--variable", asked.variable, "The job's variable that takes each")
                      ->type_name("NAME")
                      ->needs(values));
    to.add_option("--at", asked.at, "The commit at which to try them (default: HEAD)")->type_name("REV")->needs(values);
    to.add_flag("--todays-recipe", asked.todays_recipe,
                "Run the recipe as it is now at every commit (default: only if the older end lacks the job)");
    to.add_option("--parallel", asked.parallel, "How many to run at once (default: 1)")
        ->check(CLI::Range(1, kMostParallel));
    to.add_option("--repeat", asked.repeats, "Runs that it takes to be sure of one (default: by how flaky the job is)")
        ->check(CLI::Range(1, 100));
    to.add_option("--gpu-hours", asked.gpu_hours, "Start no run that could take it past this budget")
        ->check(above_zero);
    to.add_flag("--fresh", asked.fresh, "Use no stored result");
    to.add_option("--resume", asked.resume, "Carry on this bisection")
        ->type_name("ID")
        ->excludes("--job", "--good", "--bad", "--metric", "--values", "--todays-recipe");
    add_served_project(to, project);
  }

  Result<ExitCode> run(const Options& options) const override {
    auto store = open_store(options, asked.resume ? store::Access::write : store::Access::create);
    if (!store) return fail(store.error());
    auto bisection = operations::bisect(request, asked, *store, platform::now());
    if (bisection && bisection->can_go_on()) bisection = drive(options, *store, *bisection, listen_for_signals());
    if (!bisection) return fail(bisection.error());
    if (!options.json) print_aside("\n");
    print_bisection(options, *bisection);
    return well_if(bisection->culprit.has_value());
  }

  Result<ExitCode> ask(Client& client) const override {
    const auto unless_head = [](const std::string& revision) { return revision == "HEAD" ? Json() : Json(revision); };
    const auto started = start_remotely(client, "/bisections",
                                        {{"project", given(project)},
                                         {"branch", given(request.branch)},
                                         {"scope", request.scope},
                                         {"cluster", given(request.cluster)},
                                         {"job", request.jobs},
                                         {"good", given(asked.good)},
                                         {"bad", unless_head(asked.bad)},
                                         {"metric", given(asked.metric)},
                                         {"threshold", given(asked.threshold)},
                                         {"variable", given(asked.variable)},
                                         {"values", asked.values},
                                         {"at", unless_head(asked.at)},
                                         {"parallel", given(asked.parallel)},
                                         {"repeat", given(asked.repeats)},
                                         {"gpu_hours", given(asked.gpu_hours)},
                                         {"todays_recipe", asked.todays_recipe},
                                         {"fresh", asked.fresh},
                                         {"resume", given(asked.resume)}});
    if (!started) return fail(started.error());
    const std::string path = fmt::format("/bisections/{}", started->value("id", 0L));
    print_aside(fmt::format("Bisection {}\n", started->value("id", 0L)));
    const auto last = await(client, path, "");
    if (!last) return fail(last.error());
    return client.print_answer("GET", path).map([&](ExitCode /*code*/) {
      return well_if(!last->at("culprit").is_null());
    });
  }
};

struct BisectionsCommand : Command {
  std::optional<std::int64_t> id;

  void add_flags(CLI::App& to) override { to.add_option("ID", id, "A bisection's number"); }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options);
    if (!store) return fail(store.error());
    if (id)
      return history::find_bisection(*store, *id).map([&](const Bisection& one) {
        return print_bisection(options, one);
      });
    std::vector<Bisection> all = store->bisections.all();
    std::ranges::reverse(all);
    if (all.empty()) print_aside("Nothing has been bisected.\n");
    if (options.json || !all.empty()) print_document(options, report::BisectionList{all}, report::bisections_text, all);
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override {
    return id ? client.print_answer("GET", fmt::format("/bisections/{}", *id))
              : client.print_answer("GET", "/bisections", {{"limit", kLargestPage}});
  }
};

}  // namespace

std::vector<CommandEntry> bisect_commands() {
  return {
      {"bisect", std::make_shared<BisectCommand>(), "Find the commit, or the value, that broke a job or moved a metric",
       "meshci bisect --job moe_ep8 --good v1.2 --bad HEAD --parallel 3\n\n"
       "If --bad is older than --good, it finds the fix. Your checkout is left alone. Run the same command again\n"
       "to carry on one that was stopped. It exits 1 if it could name no single culprit."},
      {"bisections", std::make_shared<BisectionsCommand>(), "List bisections, or show one", "meshci bisections 3"},
  };
}

}  // namespace meshci::cli
