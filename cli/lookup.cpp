#include "cli/lookup.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "server/operations/start.h"
#include "store/history/lookup.h"

namespace meshci::cli {

std::optional<store::Store> store_if_readable(const Options& options) try {
  auto store = open_store(options);
  return store ? std::optional(std::move(*store)) : std::nullopt;
} catch (const EnvironmentError&) {
  return std::nullopt;
}

Result<platform::Path> state_path(const Options& options) {
  return options.state.empty() ? store::default_state_path() : platform::Path(options.state);
}

Result<store::Store> open_store(const Options& options, store::Access access) {
  const auto path = state_path(options);
  if (!path) return fail(path.error());
  return store::Store::open(*path, access);
}

Result<Found> find_pipeline(const Options& options, const std::string& word, store::Access access,
                            const store::Line& line) {
  auto store = open_store(options, access);
  if (!store) return fail(store.error());
  const auto id = history::find_pipeline(*store, word, line);
  if (!id && !history::names_a_pipeline(word)) return fail(id.error());
  if (!id) {
    return fail({store->state().path, 0, id.error().message,
                 id.error().fix + "; if it was run with --state, give the same here"});
  }
  Pipeline pipeline = store->pipelines.find(*id).value();
  return Found{std::move(*store), std::move(pipeline)};
}

Result<FoundJob> find_job(const Options& options, const JobCommand& named, store::Access access) {
  auto found = find_pipeline(options, named.pipeline, access);
  if (!found) return fail(found.error());
  auto job = history::find_job(found->pipeline, named.job);
  if (!job) return fail(job.error());
  return FoundJob{std::move(*found), std::move(*job)};
}

InputError never_started(const Job& job) {
  return {.message = fmt::format("job {} has no output: it is {}, and has not run", job.plan.name, name_of(job.status)),
          .fix = job.ended() ? "`meshci show` says why" : "`meshci logs --follow` waits for it"};
}

Result<operations::Planned> plan_and_warn(const Options& options, const operations::Request& request) {
  const auto store = store_if_readable(options);
  auto planned = operations::plan(request, store ? &*store : nullptr);
  if (planned) print_warnings(planned->project.warnings);
  return planned;
}

report::Invocation invocation_of(const Options& options) { return {options.program, options.state}; }

}  // namespace meshci::cli
