#include "server/operations/diff.h"

#include <algorithm>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/drive.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "common/platform/git.h"
#include "scheduler/workspace/workspace.h"
#include "server/operations/revision.h"
#include "server/report/diff_text.h"
#include "server/report/documents.h"

namespace meshci::cli {
namespace {

using Pair = std::pair<Pipeline, Pipeline>;

// git shortens no hash to fewer than seven digits by itself.
bool names_a_pipeline(const std::string& word) {
  return word == "last" ||
         (word.size() < 7 && !word.empty() && word.find_first_not_of("0123456789") == std::string::npos);
}

// A branch stands for its latest night: of the other end's project and scope, or else of the ones that were asked for.
std::optional<std::int64_t> night_on(const Arguments& arguments, const store::Store& store, const std::string& branch,
                                     const Pipeline* other) {
  std::optional<std::string> project;
  if (const auto here = operations::load_project(arguments.request)) project = here->name;
  if (other != nullptr) project = other->project;
  const std::string scope = other != nullptr ? other->scope : arguments.request.scope;
  // The current folder's project need not be one that the store has.
  const auto id = operations::night_on(store, {branch, project, scope});
  return id ? id : operations::night_on(store, {branch, std::nullopt, scope});
}

Result<Pipeline> stored_pipeline(const Arguments& arguments, const store::Store& store, const std::string& word,
                                 const Pipeline* other) {
  Arguments asked = arguments;
  asked.pipeline = word;
  if (!names_a_pipeline(word)) {
    const auto id = night_on(arguments, store, word, other);
    if (!id)
      return fail({.message = no_run_on(word).message,
                   .fix = "give two pipelines or branches, or two revisions with --job to run on both"});
    asked.pipeline = std::to_string(*id);
  }
  return find_pipeline(asked, store::Access::read).map([](Found found) { return std::move(found.pipeline); });
}

Result<Pair> stored_pair(const Arguments& arguments, const store::Store& store) {
  const auto after = stored_pipeline(arguments, store, arguments.after, nullptr);
  if (!after) return fail(after.error());
  const auto before = stored_pipeline(arguments, store, arguments.before, &*after);
  if (!before) return fail(before.error());
  if (before->project != after->project || before->scope != after->scope) {
    print_problem({.message = fmt::format("pipeline {} is of {} {}, and pipeline {} of {} {}", before->id,
                                          before->project, before->scope, after->id, after->project, after->scope)},
                  Severity::warning);
  }
  return Pair(*before, *after);
}

Result<std::vector<Pipeline>> prepare_ends(const Arguments& arguments, operations::Revision revision,
                                           const store::StateDir& state) {
  std::vector<Pipeline> both;
  for (const std::string& word : {arguments.before, arguments.after}) {
    auto pipeline = platform::git_commit_of(arguments.request.tree, word).and_then([&](const std::string& commit) {
      revision.commit = commit;
      return operations::prepare_revision(revision, state, platform::now());
    });
    if (!pipeline) {
      for (const Pipeline& unused : both) workspace::tidy_workspaces(state, unused);
      return fail(pipeline.error());
    }
    both.push_back(std::move(*pipeline));
  }
  return both;
}

Result<std::vector<Pipeline>> prepare_both(const Arguments& arguments, const store::StateDir& state) {
  const auto planned = operations::plan_named_jobs(arguments.request, {arguments.after, arguments.before}, state);
  if (!planned) return fail(planned.error());
  operations::Revision revision{.request = arguments.request};
  const Source today = operations::source_of(arguments.request, planned->project);
  revision.request.branch = today.branch;
  for (const PlannedJob& job : planned->plan.jobs) revision.keys.insert(job.key());
  const auto has_jobs = [&](const std::string& word) {
    const auto commit = platform::git_commit_of(arguments.request.tree, word);
    return !commit || operations::has_jobs({revision.request, *commit, revision.keys}, state);
  };
  const bool is_new = !arguments.bisect.todays_recipe && !has_jobs(arguments.before);
  if (arguments.bisect.todays_recipe || (is_new && !has_jobs(arguments.after))) {
    const auto kept =
        operations::keep_todays_recipe(arguments.request, arguments.after, arguments.bisect.todays_recipe, state);
    if (!kept) return fail(kept.error());
    revision.todays_recipe = *kept;
    print_aside("Both revisions run today's recipe.\n");
  } else if (is_new) {
    print_problem(
        {.message = fmt::format("{} has no such job", arguments.before), .fix = "--todays-recipe runs it there too"},
        Severity::warning);
  }
  auto both = prepare_ends(arguments, revision, state);
  if (both && both->front().jobs.empty() && both->back().jobs.empty()) {
    return fail({.message = fmt::format("neither {} nor {} has such a job", arguments.before, arguments.after),
                 .fix = "commit its recipe, or have --todays-recipe replace its file"});
  }
  if (!both || !revision.todays_recipe.empty()) return both;
  if (today.dirty && (both->front().source.commit == today.commit || both->back().source.commit == today.commit)) {
    print_problem(
        {.message = "your uncommitted changes are in neither run", .fix = "commit them to have them compared"},
        Severity::warning);
  }
  return both;
}

// One after the other, so that neither slows the other down.
Result<Pair> run_pair(const Arguments& arguments, store::Store& store) {
  auto both = prepare_both(arguments, store.state());
  if (!both) return fail(both.error());
  const platform::SignalQueue signals = listen_for_signals();
  bool is_cancelled = false;
  for (Pipeline& pipeline : *both) {
    const auto [id, attendance] = store.pipelines.add(pipeline);
    if (is_cancelled) store.pipelines.request_cancel(id, platform::now());
    print_aside(fmt::format("Pipeline {}: at {}\n", id, pipeline.source.commit.substr(0, 8)));
    pipeline = drive(arguments, store, id, driver::Driver::usual_setup(), signals);
    is_cancelled = pipeline.cancel_requested_at.has_value();
  }
  if (!arguments.json) print_aside("\n");
  return Pair(both->front(), both->back());
}

}  // namespace

bool diff_runs(const Arguments& arguments) {
  return !arguments.request.jobs.empty() && (!names_a_pipeline(arguments.before) || !names_a_pipeline(arguments.after));
}

Result<ExitCode> diff(const Arguments& arguments) {
  const std::vector<std::string>& jobs = arguments.request.jobs;
  const bool runs = diff_runs(arguments);
  auto store = open_store(arguments, runs ? store::Access::create : store::Access::read);
  if (!store) return fail(store.error());
  const auto pair = runs ? run_pair(arguments, *store) : stored_pair(arguments, *store);
  if (!pair) return fail(pair.error());
  const auto found = operations::diff_of(*store, pair->first, pair->second, runs ? std::vector<std::string>() : jobs);
  if (!found) return fail(found.error());
  print(arguments.json ? report::diff_json(*found)
                       : report::diff_text(
                             *found, arguments.format == "markdown" ? report::Medium::markdown : report::Medium::text));
  const bool is_cut_short = runs && (!pair->second.ended() || pair->second.status == PipelineStatus::cancelled);
  return found->is_worse() || is_cut_short ? ExitCode::something_is_wrong : ExitCode::all_is_well;
}

}  // namespace meshci::cli
