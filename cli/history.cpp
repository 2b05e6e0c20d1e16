// The commands that look back over the nights.

#include <climits>
#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "server/api/one_file.h"
#include "server/operations/suspects.h"
#include "server/report/history_documents.h"
#include "server/report/history_text.h"
#include "server/report/junit.h"
#include "server/report/morning.h"
#include "store/history/job_history.h"
#include "store/history/review.h"

namespace meshci::cli {
namespace {

// A command about one pipeline, which by default is the latest night.
struct NightCommand : Command {
  std::string word = "night";
  std::optional<std::string> branch;
  std::string project;

  CLI::Option* add_night(CLI::App& to) {
    to.add_option("--branch", branch, "Take the latest of this branch")->type_name("NAME");
    return to.add_option("ID", word, "A pipeline's number, or `last` (default: the latest run that has ended)");
  }

  // Until a night has ended, the last pipeline stands in for it.
  Result<Found> find_night(const Options& options) const {
    auto found = find_pipeline(options, word, store::Access::read, {branch});
    if (found || word != "night" || branch) return found;
    return find_pipeline(options, "last");
  }

  Result<ExitCode> ask_about_night(const Client& client, const char* view, Json parameters,
                                   const std::string& format = "text") const {
    parameters.update({{"branch", given(branch)}, {"project", given(project)}});
    return client.print_answer("GET", pipeline_path(word) + view, parameters, format);
  }
};

struct ReportCommand : NightCommand {
  std::string format = "text";
  std::optional<std::string> owner;

  void add_flags(CLI::App& to) override {
    add_night(to)->check([](const std::string& id) {
      return id.ends_with(".html") ? "the page goes to standard output, so write --html > " + id : "";
    });
    CLI::Option* format_flag = to.add_option("--format", format, "(default: text)")
                                   ->check(CLI::IsMember({"text", "markdown", "json", "junit", "html"}));
    to.add_flag_callback(
          "--html", [this] { format = "html"; }, "The dashboard for this pipeline, as one file: > night.html")
        ->excludes(format_flag);
    to.add_option("--owner", owner, "Only what is theirs")->type_name("NAME");
    add_served_project(to, project);
  }

  Result<ExitCode> run(const Options& options) const override {
    if (const auto fit = check_format(options, format); !fit) return fail(fit.error());
    const bool is_whole = format == "junit" || format == "html";
    if (is_whole && owner)
      return fail({.message = "--format " + format + " does not go with --owner", .fix = "leave one of them out"});
    if (format == "html" && is_terminal(STDOUT_FILENO))
      return fail({.message = "the page is not for a terminal", .fix = "send it to a file: add > night.html"});
    const auto found = find_night(options);
    if (!found) return fail(found.error());
    const auto& [store, pipeline] = *found;
    if (is_whole) {
      print(format == "html" ? api::one_file(store, pipeline)
                             : report::junit_xml(pipeline, history::review_of(store, pipeline)));
      return ExitCode::all_is_well;
    }
    const Morning news = operations::morning_report(store, pipeline, owner);
    if (owner && news.pipeline.jobs.empty()) {
      print_problem({.message = fmt::format("no job of pipeline {} belongs to '{}'", pipeline.id, *owner)},
                    Severity::warning);
    }
    const report::Invocation invocation = invocation_of(options);
    print(options.json || format == "json" ? report::to_json(report::ReportDocument{news})
          : format == "markdown"           ? report::morning_markdown(news, invocation)
                                           : report::morning_text(news, invocation, style_for(STDOUT_FILENO)));
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override {
    return ask_about_night(client, "/report", {{"owner", given(owner)}}, format);
  }
};

struct RegressionsCommand : NightCommand {
  bool all = false;

  void add_flags(CLI::App& to) override {
    add_night(to);
    to.add_flag("--all", all, "In the whole history, and not only the last 120 runs");
    add_served_project(to, project);
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_night(options);
    if (!found) return fail(found.error());
    const auto shifts = history::shifts_up_to(found->store, found->pipeline, all ? INT_MAX : history::kRecentRuns);
    if (shifts.empty()) print_aside(fmt::format("As of pipeline {} no metric has changed.\n", found->pipeline.id));
    return print_document(options, report::ShiftList{shifts}, report::shifts_text, shifts);
  }

  Result<ExitCode> ask(Client& client) const override {
    return ask_about_night(client, "/regressions", {{"all", all}});
  }
};

struct FlakyCommand : NightCommand {
  void add_flags(CLI::App& to) override {
    add_night(to);
    add_served_project(to, project);
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_night(options);
    if (!found) return fail(found.error());
    const std::vector<FlakyJob> jobs = history::flaky_jobs(found->store, found->pipeline);
    if (jobs.empty())
      print_aside(fmt::format("No job of pipeline {} has both passed and failed at one commit.\n", found->pipeline.id));
    if (options.json || !jobs.empty()) print_document(options, report::FlakyList{jobs}, report::flaky_text, jobs);
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override { return ask_about_night(client, "/flaky", Json::object()); }
};

struct HistoryCommand : JobCommand {
  int limit = 20;

  void add_flags(CLI::App& to) override {
    JobCommand::add_flags(to);
    add_limit(to, limit, "How many runs (default: 20)");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_job(options, *this);
    if (!found) return fail(found.error());
    const report::HistoryDocument document{
        history::job_history(found->store, found->pipeline, found->job.plan.key(), limit)};
    const bool is_empty = document.history.runs.empty();
    if (is_empty) print_aside("This job has no history on this branch. Only runs of committed trees count.\n");
    if (options.json || !is_empty) print_document(options, document, report::history_text, document.history);
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("GET", job_path() + "/history", {{"limit", limit}});
  }
};

}  // namespace

std::vector<CommandEntry> history_commands() {
  return {
      {"report", std::make_shared<ReportCommand>(), "Say what is new, fixed, regressed or flaky, and whose it is",
       "meshci report --format markdown"},
      {"regressions", std::make_shared<RegressionsCommand>(), "List the changes in each job's metrics",
       "meshci regressions --branch main"},
      {"history", std::make_shared<HistoryCommand>(), "Print a job's metrics, run by run",
       "meshci history last fit_line --limit 60"},
      {"flaky", std::make_shared<FlakyCommand>(), "List the jobs that both pass and fail at one commit",
       "meshci flaky"},
  };
}

}  // namespace meshci::cli
