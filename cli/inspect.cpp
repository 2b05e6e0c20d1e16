#include "cli/inspect.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/platform/clock.h"
#include "server/report/code_record.h"
#include "server/report/history_text.h"
#include "server/report/pipeline_documents.h"
#include "server/report/usage.h"
#include "store/history/review.h"

namespace meshci::cli {
namespace {

Result<FoundJob> find_started_job(const Options& options, const JobCommand& named) {
  auto found = find_job(options, named);
  if (found && found->job.attempts.empty()) return fail(never_started(found->job));
  return found;
}

struct ShowCommand : Command {
  std::string pipeline = "last";

  void add_flags(CLI::App& to) override {
    to.add_option("ID", pipeline, "The pipeline's number, or `last` (default: last)");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_pipeline(options, pipeline);
    if (!found) return fail(found.error());
    const ExitCode code = print_report(options, found->store, found->pipeline);
    if (found->pipeline.abandoned) print_problem(abandonment(options, found->pipeline), Severity::warning);
    return code;
  }

  Result<ExitCode> ask(Client& client) const override { return client.print_answer("GET", pipeline_path(pipeline)); }
};

struct ListCommand : Command {
  int limit = 20;
  std::string project;

  void add_flags(CLI::App& to) override {
    add_limit(to, limit);
    add_served_project(to, project);
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options);
    if (!store) return fail(store.error());
    const std::vector<std::int64_t> pipelines = store->listings.pipelines({}, INT64_MAX, limit);
    if (options.json) {
      print(report::to_json(report::pipeline_list(*store, pipelines, report::PipelineDetail::totals)));
    } else if (pipelines.empty()) {
      print_aside(
          fmt::format("There is no pipeline in {} yet. `meshci run` starts one.\n", store->state().path.string()));
    } else {
      print(report::pipelines_text(*store, pipelines, platform::now(), style_for(STDOUT_FILENO)));
    }
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("GET", "/pipelines",
                               {{"limit", std::min(limit, kLargestPage)}, {"full", true}, {"project", given(project)}});
  }
};

struct StepsCommand : JobCommand {
  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_started_job(options, *this);
    if (!found) return fail(found.error());
    const Curves curves = found->store.attempts.curves_of(found->job.last_attempt()->id);
    if (curves.back().empty())
      print_aside("No step was recognised in this job's output. docs/recipes.md lists the forms.\n");
    return print_document(options, report::StepList{curves}, report::steps_text, curves);
  }

  Result<ExitCode> ask(Client& client) const override { return client.print_answer("GET", job_path() + "/steps"); }
};

struct SamplesCommand : JobCommand {
  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_started_job(options, *this);
    if (!found) return fail(found.error());
    const std::vector<Event> taken = found->store.observations.samples_of(found->job.last_attempt()->id);
    if (taken.empty()) print_aside("This job has no samples. The first is taken after a second.\n");
    return print_document(options, report::SampleList{taken}, report::samples_text, taken);
  }

  Result<ExitCode> ask(Client& client) const override { return client.print_answer("GET", job_path() + "/samples"); }
};

struct EnvironmentCommand : JobCommand {
  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_started_job(options, *this);
    if (!found) return fail(found.error());
    const Attempt& attempt = *found->job.last_attempt();
    const auto recorded = found->store.observations.environment_of(attempt.id);
    if (!recorded) print_aside("The agent has recorded no packages or versions of this attempt.\n");
    const Environment known = recorded.value_or(Environment{});
    return print_document(options, report::EnvironmentDocument{attempt, known}, report::environment_text, attempt,
                          known);
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("GET", job_path() + "/environment");
  }
};

struct CodeCommand : JobCommand {
  bool functions = false;

  void add_flags(CLI::App& to) override {
    JobCommand::add_flags(to);
    to.add_flag("--functions", functions, "Name each function that ran");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_started_job(options, *this);
    if (!found) return fail(found.error());
    const report::CodeDocument document{found->store.code_records.of_attempt(found->job.last_attempt()->id)};
    return print_document(options, document, report::code_text, document.record, functions);
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("GET", job_path() + "/code", {{"functions", functions}});
  }
};

}  // namespace

ExitCode print_report(const Options& options, const store::Store& store, const Pipeline& pipeline) {
  const auto seen = history::review_of(store, pipeline);
  print_document(options, report::PipelineDocument{pipeline, seen}, report::pipeline_text, pipeline, seen, store,
                 invocation_of(options), platform::now());
  return well_if(pipeline.status == PipelineStatus::passed || pipeline.status == PipelineStatus::running);
}

InputError abandonment(const Options& options, const Pipeline& pipeline) {
  const report::Invocation invocation = invocation_of(options);
  const std::string id = std::to_string(pipeline.id);
  if (pipeline.source.trigger) {
    return {.message = fmt::format("pipeline {} is unfinished, and its service is not running", id),
            .fix = "start `meshci serve` again"};
  }
  if (const auto bisection = pipeline.source.bisection) {
    return {.message = fmt::format("pipeline {} is unfinished, and nothing carries on its bisection", id),
            .fix = fmt::format("`{}`, or `{}`", invocation.command({"bisect", "--resume", std::to_string(*bisection)}),
                               invocation.command({"cancel", id}))};
  }
  return {.message = fmt::format("pipeline {} is unfinished, and its `meshci run` is gone", id),
          .fix = fmt::format("`{}`, or `{}`", invocation.command({"resume", id}), invocation.command({"cancel", id}))};
}

std::vector<CommandEntry> inspect_commands() {
  return {
      {"show", std::make_shared<ShowCommand>(), "Print a pipeline's report", "meshci show 12"},
      {"list", std::make_shared<ListCommand>(), "List the latest pipelines", "meshci list --limit 5"},
      {"steps", std::make_shared<StepsCommand>(), "Print a job's loss curve", "meshci steps last fit_line --json"},
      {"samples", std::make_shared<SamplesCommand>(), "Print what a job's nodes used over time",
       "meshci samples last fit_line"},
      {"environment", std::make_shared<EnvironmentCommand>(), "Print the packages and versions that a job ran with",
       "meshci environment last fit_line"},
      {"code", std::make_shared<CodeCommand>(), "Print the files and functions of the tree that a job ran",
       "meshci code last fit_line --functions"},
  };
}

}  // namespace meshci::cli
