#include "cli/lookup.h"

#include <charconv>

#include <fmt/core.h>

#include "cli/console.h"
#include "recipes/fields.h"
#include "server/operations/history.h"

namespace meshci::cli {

Result<platform::Path> state_path(const Arguments& arguments) {
  return arguments.state.empty() ? store::default_state_path() : platform::Path(arguments.state);
}

Result<store::Store> open_store(const Arguments& arguments, store::Access access) {
  const auto path = state_path(arguments);
  if (!path) return fail(path.error());
  return store::Store::open(*path, access);
}

Result<Found> find_pipeline(const Arguments& arguments, store::Access access) {
  const std::string word = arguments.pipeline.empty() ? "last" : arguments.pipeline;
  std::int64_t id = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
  if (word != "last" && (error != std::errc{} || end != word.data() + word.size())) {
    return fail({.message = fmt::format("'{}' is not a pipeline's number", word),
                 .fix = "give a number from `meshci list`, or `last`"});
  }
  auto store = open_store(arguments, access);
  if (!store) return fail(store.error());
  if (word == "last") id = store->timeline.last_pipeline().value_or(0);
  auto pipeline = store->pipelines.find(id);
  if (!pipeline) {
    return fail({store->state().path, 0, fmt::format("there is no pipeline {}", word == "last" ? "yet" : word),
                 fmt::format("{}; if it was run with --state, give the same here",
                             word == "last" ? "`meshci run` starts one" : "`meshci list` shows them")});
  }
  return Found{std::move(*store), std::move(*pipeline)};
}

Result<Found> find_night(const Arguments& arguments) {
  Arguments asked = arguments;
  if (asked.pipeline.empty() || asked.pipeline == "night") {
    const auto store = open_store(arguments, store::Access::read);
    if (!store) return fail(store.error());
    const auto& branch = arguments.request.branch;
    const auto id = store->timeline.latest_night({branch});
    if (!id && branch) return fail(no_run_on(*branch));
    asked.pipeline = id ? std::to_string(*id) : "last";
  }
  return find_pipeline(asked, store::Access::read);
}

InputError no_run_on(const std::string& branch) {
  return {.message = fmt::format("no pipeline has ended on a branch '{}'", branch),
          .fix = "`meshci list --json` gives each one's branch"};
}

Result<Job> find_job(const Pipeline& pipeline, const std::string& name) {
  std::set<std::string> names;
  for (const Job& job : pipeline.jobs) {
    if (job.plan.name == name) return job;
    names.insert(job.plan.name);
  }
  const auto likely = recipes::nearest(name, names);
  return fail({.message = fmt::format("pipeline {} has no job '{}'", pipeline.id, name),
               .fix = likely ? fmt::format("did you mean {}?", *likely)
                             : fmt::format("`meshci show {}` lists its jobs", pipeline.id)});
}

InputError never_started(const Job& job) {
  return {.message = fmt::format("job {} has no output: it is {}, and has not run", job.plan.name, name_of(job.status)),
          .fix = job.ended() ? "`meshci show` says why" : "`meshci logs --follow` waits for it"};
}

Result<operations::Planned> find_plan(const Arguments& arguments) {
  auto planned = operations::plan_request(arguments.request);
  if (planned) {
    for (const InputError& warning : planned->project.warnings) print_problem(warning, Severity::warning);
    // A plan needs no state directory, so one that cannot be read only means no history.
    try {
      if (const auto store = open_store(arguments, store::Access::read))
        operations::suggest_times(planned->plan, *store);
    } catch (const EnvironmentError&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  return planned;
}

report::Invocation invocation_of(const Arguments& arguments) { return {arguments.program, arguments.state}; }

}  // namespace meshci::cli
