// The commands that drive a pipeline, or watch whoever does.

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/drive.h"
#include "cli/inspect.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/platform/clock.h"
#include "server/operations/bisect.h"
#include "server/operations/doctor.h"
#include "server/operations/start.h"
#include "server/report/bisection_text.h"
#include "server/report/checkup.h"
#include "server/report/junit.h"
#include "server/report/pipeline_documents.h"
#include "store/history/review.h"
#include "store/sql/copies.h"

namespace meshci::cli {
namespace {

// The bisections share one budget. If one goes wrong, the pipeline's report must still be printed.
void bisect_incidents(const Options& options, store::Store& store, const Pipeline& pipeline,
                      const platform::SignalQueue& signals) {
  double left = pipeline.policy.bisect.value_or(BisectPolicy{}).gpu_hours;
  try {
    for (Bisection& due : operations::bisections_due_after(store, pipeline, platform::now())) {
      if (due.status == BisectionStatus::running) {
        due.limits.gpu_hours = std::max(left, 0.0);
        auto done = drive(options, store, due, signals);
        if (!done) {
          print_problem(done.error(), Severity::warning);
          continue;
        }
        due = std::move(*done);
        print_aside(report::bisection_text(due, invocation_of(options), style_for(STDERR_FILENO)));
        if (due.status == BisectionStatus::cancelled) return;
      }
      left -= due.gpu_hours;
    }
  } catch (const std::runtime_error& error) {
    print_problem({.message = error.what()}, Severity::warning);
  }
}

ExitCode finish(const Options& options, store::Store& store, const Pipeline& pipeline, const std::string& junit,
                const platform::SignalQueue& signals) {
  if (!junit.empty()) {
    platform::replace_file(std::filesystem::absolute(junit),
                           report::junit_xml(pipeline, history::review_of(store, pipeline)), 0666);
  }
  // The service bisects after its own pipelines.
  if (!pipeline.source.trigger) bisect_incidents(options, store, pipeline, signals);
  if (!options.json) print_aside("\n");
  const ExitCode code = print_report(options, store, pipeline);
  return pipeline.ended() ? code : ExitCode::something_is_wrong;
}

Result<ExitCode> finish_remotely(Client& client, const Result<Json>& pipeline, const std::string& junit) {
  if (!pipeline) return fail(pipeline.error());
  const std::string path = pipeline_path_of(*pipeline);
  print_remark(fmt::format("Pipeline {}: {} {} at {}", pipeline->value("id", 0L), pipeline->value("project", ""),
                           pipeline->value("scope", ""), pipeline->value("commit", "").substr(0, 8)));
  const auto last = await(client, path, "/summary");
  if (!last) return fail(last.error());
  if (!junit.empty()) {
    const auto xml = client.call("GET", path + "/report", {{"format", "junit"}});
    if (!xml) return fail(xml.error());
    platform::replace_file(std::filesystem::absolute(junit), xml->body, 0666);
  }
  return client.print_answer("GET", path).map([&](ExitCode code) {
    return last->at("status") == "running" ? ExitCode::something_is_wrong : code;
  });
}

void announce(const Options& options, const Pipeline& pipeline, std::int64_t id, const store::Store& store) {
  const report::Style style = style_for(STDERR_FILENO);
  for (const Job& job : pipeline.jobs) {
    for (const Problem& problem : job.plan.problems) {
      if (job.status == JobStatus::queued) print_aside(report::problem_text(job.plan, problem, style));
    }
  }
  print_aside(style.paint(report::Tone::strong,
                          fmt::format("Pipeline {}: {} {}, {}", id, pipeline.project, report::scope_text(pipeline),
                                      report::counted(std::ssize(pipeline.jobs), "job"))) +
              "\n");
  if (store.service.is_paused()) print_remark(report::kQueueIsPaused);
  for (const Pipeline& other : store.pipelines.running()) {
    if (other.id >= id || other.project != pipeline.project) continue;
    if (other.abandoned) print_problem(abandonment(options, other), Severity::warning);
    if (!other.abandoned)
      print_aside(fmt::format("Pipeline {} is running, and has first call on the nodes.\n", other.id));
  }
}

Result<ExitCode> run_to_end(const Options& options, store::Store& store, const Result<operations::Prepared>& prepared,
                            const std::string& junit) {
  if (!prepared) return fail(prepared.error());
  print_warnings(prepared->warnings);
  auto setup = driver::Driver::usual_setup();
  const platform::SignalQueue signals = listen_for_signals();
  const auto [id, attendance] = store.pipelines.add(prepared->pipeline);
  announce(options, prepared->pipeline, id, store);
  return finish(options, store, drive(options, store, id, std::move(setup), signals), junit, signals);
}

void warn_if_copied(const store::Store& store, const Pipeline& pipeline) {
  const auto original = store::original_of(store.database(), pipeline.id);
  if (!original || pipeline.status != PipelineStatus::cancelled) return;
  print_problem(
      {store.state().path, 0,
       fmt::format("this is a copy of {}. What was unfinished counts as cancelled here, and goes on there", *original),
       "to stop or resume those jobs, name the original with --state"},
      Severity::warning);
}

void add_idempotency_key(CLI::App& to, std::string& key) {
  to.add_option("--idempotency-key", key, "With --server: asking again under this key starts nothing new")
      ->type_name("KEY");
}

void add_junit(CLI::App& to, std::string& junit) {
  // The file is written only once the jobs have run, which is too late to learn that it cannot be.
  const auto is_writable = [](const std::string& file) -> std::string {
    const platform::Path path = std::filesystem::absolute(file.empty() ? "." : file);
    return !platform::is_folder(path) && ::access(path.parent_path().c_str(), W_OK) == 0
               ? ""
               : "no file can be written there";
  };
  to.add_option("--junit", junit, "Also write the result as JUnit XML")->type_name("FILE")->check(is_writable);
}

struct RunCommand : TreeCommand {
  ServedRevision served;
  std::string idempotency_key;
  std::string junit;

  void add_flags(CLI::App& to) override {
    add_selection(to);
    to.add_flag("--rehearse", request.rehearse,
                "Run a small training probe on each job's nodes and mesh, in place of its command");
    to.add_flag("--with-quarantined", request.with_quarantined,
                "Also try every job that is turned off or in quarantine");
    to.add_option("--branch", request.branch, "Whose history it joins (default: the one that is checked out)")
        ->type_name("NAME");
    to.add_option("--retries", request.retries, "Of each job whose failure could pass by itself (default: 1)")
        ->check(CLI::Range(0, kMostRetries));
    to.add_option("--hold-after", request.hold_after,
                  "Hold larger jobs once this many recipes die alike at start-up; 0 is never (default: 3)")
        ->check(CLI::Range(0, 100'000));
    to.add_option("--gpu-hours", request.gpu_hours, "Start no job that could take the pipeline past this budget")
        ->check(above_zero);
    served.add_flags(to);
    add_idempotency_key(to, idempotency_key);
    add_junit(to, junit);
  }

  Result<ExitCode> run(const Options& options) const override {
    // Both come before the store is opened, so that a mistake leaves no new state directory behind.
    auto planned = plan_and_warn(options, request);
    if (!planned) return fail(planned.error());
    if (const auto runnable = operations::check_runnable(request, *planned); !runnable) return fail(runnable.error());
    auto store = open_store(options, store::Access::create);
    if (!store) return fail(store.error());
    return run_to_end(options, *store, operations::start(request, std::move(*planned), *store, platform::now()), junit);
  }

  Result<ExitCode> ask(Client& client) const override {
    Json parameters = selection_of(request, served.ref);
    parameters.update({{"branch", given(request.branch)},
                       {"project", given(served.project)},
                       {"rehearse", request.rehearse},
                       {"with_quarantined", request.with_quarantined},
                       {"retries", given(request.retries)},
                       {"hold_after", given(request.hold_after)},
                       {"gpu_hours", given(request.gpu_hours)}});
    client.idempotency_key = idempotency_key;
    return finish_remotely(client, start_remotely(client, "/pipelines", parameters), junit);
  }
};

struct RetryCommand : Command {
  std::string pipeline;
  std::vector<std::string> jobs;
  std::string idempotency_key;
  std::string junit;

  void add_flags(CLI::App& to) override {
    add_pipeline(to, pipeline);
    add_repeated(to, "--job", jobs, "GLOB", "This one instead; may be repeated");
    add_idempotency_key(to, idempotency_key);
    add_junit(to, junit);
  }

  Result<ExitCode> run(const Options& options) const override {
    auto found = find_pipeline(options, pipeline, store::Access::write);
    if (!found) return fail(found.error());
    auto& [store, old] = *found;
    const auto request = operations::retry(
        {.tree = old.source.tree, .project_file = old.source.project_file, .scope = old.scope, .jobs = jobs}, old,
        store);
    if (!request) return fail(request.error());
    return run_to_end(options, store, operations::start(*request, store, platform::now()), junit);
  }

  Result<ExitCode> ask(Client& client) const override {
    client.idempotency_key = idempotency_key;
    return finish_remotely(client, start_remotely(client, pipeline_path(pipeline) + "/retry", {{"jobs", jobs}}), junit);
  }
};

struct ResumeCommand : Command {
  std::string word;
  std::string junit;

  void add_flags(CLI::App& to) override {
    add_pipeline(to, word);
    add_junit(to, junit);
  }

  Result<ExitCode> run(const Options& options) const override {
    auto found = find_pipeline(options, word, store::Access::write);
    if (!found) return fail(found.error());
    auto& [store, pipeline] = *found;
    warn_if_copied(store, pipeline);
    if (pipeline.ended() && !pipeline.policy.bisect && junit.empty()) return print_report(options, store, pipeline);
    if (const auto reachable = operations::check_commands(pipeline.clusters); !reachable)
      return fail(reachable.error());
    auto setup = driver::Driver::usual_setup();
    const platform::SignalQueue signals = listen_for_signals();
    if (!pipeline.ended()) pipeline = drive(options, store, pipeline.id, std::move(setup), signals);
    return finish(options, store, pipeline, junit, signals);
  }

  Result<ExitCode> ask(Client& client) const override {
    return finish_remotely(client, client.json("GET", pipeline_path(word) + "/summary"), junit);
  }
};

void say_that_it_stops(std::int64_t bisection) {
  print_aside(fmt::format("That stops bisection {0} too. `meshci bisect --resume {0}` carries it on.\n", bisection));
}

struct CancelCommand : Command {
  std::string word;

  void add_flags(CLI::App& to) override { add_pipeline(to, word); }

  Result<ExitCode> run(const Options& options) const override {
    auto found = find_pipeline(options, word, store::Access::write);
    if (!found) return fail(found.error());
    auto& [store, pipeline] = *found;
    warn_if_copied(store, pipeline);
    const bool had_ended = pipeline.ended();
    if (!had_ended) {
      store.pipelines.request_cancel(pipeline.id, platform::now());
      print_aside(fmt::format("Cancelling pipeline {}, and waiting for its jobs to stop.\n", pipeline.id));
      if (pipeline.source.bisection) say_that_it_stops(*pipeline.source.bisection);
      pipeline = drive(options, store, pipeline.id, driver::Driver::usual_setup(), listen_for_signals());
    }
    print(options.json ? report::to_json(report::PipelineDocument{pipeline, history::review_of(store, pipeline)})
                       : fmt::format("Pipeline {} {}{}: {}\n", pipeline.id, had_ended ? "had already ended, " : "",
                                     name_of(pipeline.status), report::tally(pipeline)));
    return well_if(pipeline.ended());
  }

  Result<ExitCode> ask(Client& client) const override {
    const auto asked = client.json("POST", pipeline_path(word) + "/cancel");
    if (!asked) return fail(asked.error());
    if (asked->at("status") == "running" && !asked->at("bisection").is_null())
      say_that_it_stops(asked->at("bisection").get<std::int64_t>());
    const auto last = await(client, pipeline_path_of(*asked), "/summary");
    if (!last) return fail(last.error());
    return client.print_answer("GET", pipeline_path_of(*asked)).map([&](ExitCode /*code*/) {
      return well_if(last->at("status") != "running");
    });
  }
};

struct DoctorCommand : TreeCommand {
  std::string wait = "00:15:00";

  void add_flags(CLI::App& to) override {
    add_tree(to);
    add_project_file(to);
    add_cluster(to, "Only this cluster");
    to.add_option("--wait", wait, "How long to wait for nodes (default: 00:15:00)")->type_name("HH:MM:SS");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto longest_wait = parse_slurm_time(wait);
    if (!longest_wait)
      return fail({.message = fmt::format("--wait is '{}', which is not a time", wait), .fix = "write it as HH:MM:SS"});
    const auto project = operations::load_project(request);
    if (!project) return fail(project.error());
    print_warnings(project->warnings);
    auto store = open_store(options, store::Access::create);
    if (!store) return fail(store.error());

    const platform::SignalQueue signals = listen_for_signals();
    const auto checks = operations::doctor(request, *project, *longest_wait, *store, [&](const NewPipeline& pipeline) {
      auto setup = driver::Driver::usual_setup();
      const auto [id, attendance] = store->pipelines.add(pipeline);
      print_aside(fmt::format("Pipeline {}: checking cluster {}\n", id, pipeline.clusters.at(0).name));
      return drive(options, *store, id, std::move(setup), signals);
    });
    if (!checks) return fail(checks.error());
    print_document(options, report::CheckupDocument{*checks}, report::checkup_text, *checks);
    return well_if(std::ranges::count(*checks, CheckStatus::failed, &Check::status) == 0);
  }
};

}  // namespace

std::vector<CommandEntry> run_commands() {
  return {
      {"run", std::make_shared<RunCommand>(), "Run a scope's jobs and report on them",
       "meshci run examples/toy --scope nightly --job 'moe_*'\n\n"
       "Each attempt has its own copy of the tree, and its own $MESHCI_OUTPUT_DIR. Jobs inherit only common\n"
       "variables such as PATH; name others, such as HF_TOKEN, in the cluster's `pass_env`."},
      {"retry", std::make_shared<RetryCommand>(), "Run a pipeline's failed jobs again, at the same commit",
       "meshci retry 12"},
      {"resume", std::make_shared<ResumeCommand>(), "Carry on a pipeline whose `meshci run` was killed",
       "meshci resume 12"},
      {"cancel", std::make_shared<CancelCommand>(), "Stop a pipeline, and wait until it has stopped",
       "meshci cancel 12"},
      {"doctor", std::make_shared<DoctorCommand>(), "Check that jobs can run on a project's clusters",
       "meshci doctor --cluster big"},
  };
}

}  // namespace meshci::cli
