#include "server/operations/diff.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/drive.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/platform/clock.h"
#include "common/platform/git.h"
#include "server/report/history_documents.h"
#include "server/report/history_text.h"
#include "store/history/diff.h"
#include "store/history/lookup.h"

namespace meshci::cli {
namespace {

struct DiffCommand : TreeCommand {
  using Pair = std::pair<Pipeline, Pipeline>;

  operations::DiffRequest asked;
  std::string format = "text";
  std::string project;
  std::optional<std::string> branch;

  void add_flags(CLI::App& to) override {
    to.add_option(
          "BEFORE", asked.before,
          "A pipeline's number, or a branch, date or commit for its latest night; with --job, a revision to run")
        ->required();
    to.add_option("AFTER", asked.after, "Likewise")->required();
    to.add_option("--tree", request.tree, "The project's root (default: .)")->type_name("DIR");
    add_scope(to);
    to.add_option("--branch", branch, "Whose night a date means (default: the latest night's)")->type_name("NAME");
    add_repeated(to, "--job", request.jobs, "NAME",
                 "The jobs to run, or of two pipelines or dates to compare; a glob, and may be repeated");
    add_project_file(to);
    add_cluster(to);
    to.add_flag("--todays-recipe", asked.todays_recipe,
                "Run the recipe as it is now at both revisions (default: only if neither has the job)")
        ->needs("--job");
    to.add_option("--format", format, "(default: text)")->check(CLI::IsMember({"text", "markdown"}));
    add_served_project(to, project);
  }

  // If not, it compares two stored pipelines.
  bool runs_jobs() const {
    const auto is_stored = [&](const std::string& word) {
      // A tag may have a date for its name.
      return history::names_a_pipeline(word) || (history::day_in(word) && !platform::git_commit_of(request.tree, word));
    };
    return !request.jobs.empty() && (!is_stored(asked.before) || !is_stored(asked.after));
  }

  Result<Pair> stored_pair(const store::Store& store) const {
    store::Line line{.branch = branch, .scope = request.scope};
    if (const auto here = operations::load_project(request)) line.project = here->name;
    // The current folder's project need not be one that the store has.
    auto pair = history::find_pair(store, asked.before, asked.after, line, history::OtherProjects::searched);
    if (!pair) return pair;
    const auto& [before, after] = *pair;
    if (before.project != after.project || before.scope != after.scope) {
      print_problem({.message = fmt::format("pipeline {} is of {} {}, and pipeline {} of {} {}", before.id,
                                            before.project, before.scope, after.id, after.project, after.scope)},
                    Severity::warning);
    }
    return pair;
  }

  Result<Pair> run_pair(const Options& options, store::Store& store) const {
    auto prepared = operations::diff(request, asked, store.state(), platform::now());
    if (!prepared) return fail(prepared.error());
    if (prepared->uses_todays_recipe) print_aside("Both revisions run today's recipe.\n");
    print_warnings(prepared->warnings);
    const platform::SignalQueue signals = listen_for_signals();
    bool is_cancelled = false;
    std::vector<Pipeline> ended;
    for (const NewPipeline& pipeline : prepared->pipelines) {
      const auto [id, attendance] = store.pipelines.add(pipeline);
      if (is_cancelled) store.pipelines.request_cancel(id, platform::now());
      print_aside(fmt::format("Pipeline {}: at {}\n", id, pipeline.source.commit.substr(0, 8)));
      ended.push_back(drive(options, store, id, driver::Driver::usual_setup(), signals));
      is_cancelled = ended.back().cancel_requested_at.has_value();
    }
    if (!options.json) print_aside("\n");
    return Pair(std::move(ended.front()), std::move(ended.back()));
  }

  Result<ExitCode> run(const Options& options) const override {
    const bool runs = runs_jobs();
    auto store = open_store(options, runs ? store::Access::create : store::Access::read);
    if (!store) return fail(store.error());
    const auto pair = runs ? run_pair(options, *store) : stored_pair(*store);
    if (!pair) return fail(pair.error());
    const auto& [before, after] = *pair;
    const auto found = history::diff_of(*store, before, after, runs ? std::vector<std::string>() : request.jobs);
    if (!found) return fail(found.error());
    const report::Medium medium = format == "markdown" ? report::Medium::markdown : report::Medium::text;
    print(options.json ? report::to_json(report::DiffDocument{*found}) : report::diff_text(*found, medium));
    const bool is_cut_short = runs && (!after.ended() || after.status == PipelineStatus::cancelled);
    return well_if(!found->is_worse() && !is_cut_short);
  }

  Result<ExitCode> ask(Client& client) const override {
    if (const auto fit = check_format(client.options(), format); !fit) return fail(fit.error());
    if (asked.todays_recipe)
      return fail(
          {.message = "the service runs each revision's own recipe", .fix = "leave out --server or --todays-recipe"});
    Json parameters = {{"before", asked.before}, {"after", asked.after},    {"project", given(project)},
                       {"scope", request.scope}, {"branch", given(branch)}, {"jobs", request.jobs}};
    for (const char* side : {"before", "after"}) {
      if (!runs_jobs()) break;
      Json run = selection_of(request, parameters[side]);
      run.update({{"project", given(project)}, {"comparison", true}, {"with_quarantined", true}});
      const auto ended = start_remotely(client, "/pipelines", run).and_then([&](const Json& started) {
        return await(client, pipeline_path_of(started), "/summary");
      });
      if (!ended) return fail(ended.error());
      if (ended->at("status") == "cancelled" || ended->at("status") == "running") return ExitCode::something_is_wrong;
      parameters[side] = ended->at("id");
    }
    return client.print_answer("GET", "/diff", parameters, format);
  }
};

}  // namespace

std::vector<CommandEntry> diff_commands() {
  return {{"diff", std::make_shared<DiffCommand>(),
           "Compare two pipelines, branches, dates or commits, or run a job at two revisions",
           "meshci diff main my-branch --job moe_ep8 --format markdown\n\nIt exits 1 if the second is worse."}};
}

}  // namespace meshci::cli
