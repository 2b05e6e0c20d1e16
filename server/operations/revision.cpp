#include "server/operations/revision.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "common/platform/git.h"
#include "common/platform/git_history.h"
#include "common/platform/random.h"
#include "common/platform/tree.h"
#include "server/operations/history.h"
#include "server/operations/pull_rules.h"
#include "server/operations/selection.h"
#include "server/operations/todays_recipe.h"
#include "server/operations/trials.h"

namespace meshci::operations {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  explicit ScratchFolder(const platform::Path& parent) : path_(parent / platform::random_key()) {
    fs::create_directories(parent);
    platform::mark_as_own(parent);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { platform::remove_tree(path_); }

  const platform::Path& path() const { return path_; }

 private:
  platform::Path path_;
};

recipes::Project project_at(const platform::Path& tree, const recipes::Project& today, const Request& request) {
  recipes::Project project = today;
  if (request.project_file.empty()) {
    const auto then = recipes::load_project(tree, std::nullopt);
    if (then && then->format == today.format &&
        (then->scopes.contains(request.scope) || !today.scopes.contains(request.scope))) {
      project.scopes = then->scopes;
      project.file = then->file;
      // What may be spent is the operator's to say.
      for (auto& [name, scope] : project.scopes) {
        if (request.settled) scope.policy = today.scopes.contains(name) ? today.scopes.at(name).policy : Policy{};
      }
      project.commands = then->commands;
      project.rules = then->rules;
    }
  }
  project.exported_from = std::exchange(project.tree, tree);
  project.linked.clear();
  return project;
}

// Its tree lasts as long as `scratch` does.
Result<Planned> plan_at(const Request& request, const std::string& commit, const ScratchFolder& scratch,
                        const std::function<void(const platform::Path&)>& amend = {}) {
  const auto today = load_project(request);
  // That is no fault of the commit's, and would be the same at every other.
  if (!today) throw EnvironmentError(fmt::format("{}: {}", today.error().file, today.error().message));
  const auto tree = platform::git_export(today->tree, commit, scratch.path());
  if (!tree) return fail(tree.error());
  platform::add_untracked_files(*tree, today->tree, today->linked);
  if (amend) amend(*tree);
  const auto plan = is_of_a_pull_request(request, commit) ? plan_confined : plan_project;
  return plan(request, project_at(*tree, *today, request));
}

// The whole scope, with the jobs that are turned off.
Request for_every_job(Request request) {
  request.jobs.clear();
  request.with_quarantined = true;
  return request;
}

Result<Planned> plan_whole(const Revision& revision, const ScratchFolder& scratch, const store::StateDir& state) {
  return plan_at(for_every_job(revision.request), revision.commit, scratch, [&](const platform::Path& exported) {
    if (!revision.todays_recipe.empty()) lay_recipes_over(exported, revision.todays_recipe, state);
  });
}

std::set<std::string> named_in(const Plan& plan, const Request& request) {
  std::set<std::string> names;
  for (const PlannedJob& job : plan.jobs) names.insert(job.name);
  return names_matching(names, request.jobs);
}

Result<void> keep_wanted(Plan& plan, const Revision& revision) {
  std::vector<std::string> names;
  for (const PlannedJob& job : plan.jobs) {
    if (revision.keys.contains(job.key())) names.push_back(job.name);
  }
  if (names.size() < revision.keys.size())
    std::ranges::copy(named_in(plan, revision.request), std::back_inserter(names));
  if (!names.empty()) return keep_only_jobs(plan, names);
  plan.jobs.clear();
  return {};
}

}  // namespace

Result<Planned> plan_named_jobs(Request request, const std::vector<std::string>& revisions,
                                const store::StateDir& state) {
  request.with_quarantined = true;
  const auto project = load_project(request);
  if (!project) return fail(project.error());
  // The service's tree may be a mirror, which has no files.
  auto planned = request.settled ? plan_commit(request, revisions.front(), state) : plan_project(request, *project);
  for (const std::string& revision : revisions) {
    if (planned) break;
    auto then = platform::git_commit_of(project->tree, revision).and_then([&](const std::string& commit) {
      return plan_at(for_every_job(request), commit, ScratchFolder(state.exports()));
    });
    if (then && !named_in(then->plan, request).empty()) planned = Planned{*project, std::move(then->plan)};
  }
  if (!planned) return planned;
  const std::set<std::string> named = named_in(planned->plan, request);
  std::erase_if(planned->plan.jobs, [&](const PlannedJob& job) { return !named.contains(job.name); });
  if (const auto runnable = check_runnable(request, *planned); !runnable) return fail(runnable.error());
  return planned;
}

Result<std::string> keep_todays_recipe(Request request, const std::string& newest, bool is_asked,
                                       const store::StateDir& state) {
  request.with_quarantined = true;
  const ScratchFolder scratch(state.exports());
  const auto planned = !request.settled
                           ? plan_request(request)
                           : platform::git_commit_of(request.tree, newest).and_then([&](const auto& commit) {
                               return plan_at(request, commit, scratch);
                             });
  if (!planned) return fail(planned.error());
  // They would be run at other commits, with all that those are given.
  if (planned->project.clusters.front().confinement)
    return fail({.message = fmt::format("{} is only a pull request's, so its recipes cannot be used elsewhere", newest),
                 .fix = "name a commit of a branch"});
  return keep_recipes(planned->plan.jobs, planned->project.tree, is_asked, state);
}

bool has_jobs(const Revision& revision, const store::StateDir& state) {
  auto planned = plan_whole(revision, ScratchFolder(state.exports()), state);
  return planned && keep_wanted(planned->plan, revision) && !planned->plan.jobs.empty();
}

Result<Planned> plan_commit(Request request, const std::string& revision, const store::StateDir& state) {
  const auto commit = platform::git_commit_of(request.tree, revision);
  if (!commit) return fail(commit.error());
  request.commit = *commit;
  auto planned = plan_at(request, *commit, ScratchFolder(state.exports()));
  if (planned) planned->project.tree = request.tree;
  return planned;
}

Result<Pipeline> prepare_served(const Request& request, const store::Store& store, Time now) {
  const ScratchFolder scratch(store.state().exports());
  auto planned = request.commit ? plan_at(request, *request.commit, scratch) : plan_request(request);
  if (!planned) return fail(planned.error());
  if (const auto runnable = check_runnable(request, *planned); !runnable) return fail(runnable.error());
  choose_trials(request, *planned, store, now);
  mark_touched(request, *planned, store);
  auto prepared = prepare_pipeline(request, std::move(*planned), store.state(), now);
  if (!prepared) return fail(prepared.error());
  prepared->pipeline.source.tree = request.tree;
  return std::move(prepared->pipeline);
}

Result<Pipeline> prepare_revision(const Revision& revision, const store::StateDir& state, Time now) {
  Request request = revision.request;
  request.with_quarantined = true;
  const ScratchFolder scratch(state.exports());
  auto planned = plan_whole(revision, scratch, state);
  if (!planned) return fail(planned.error());
  if (const auto kept = keep_wanted(planned->plan, revision); !kept) return fail(kept.error());
  if (const std::size_t sign = revision.variable.find('='); sign != std::string::npos) {
    for (PlannedJob& job : planned->plan.jobs)
      job.work.variables[revision.variable.substr(0, sign)] = revision.variable.substr(sign + 1);
  }
  auto prepared = prepare_pipeline(request, std::move(*planned), state, now);
  if (!prepared) throw EnvironmentError(fmt::format("{}: {}", prepared.error().file, prepared.error().message));
  Pipeline& pipeline = prepared->pipeline;
  pipeline.source = {.tree = fs::canonical(request.tree),
                     .project_file = pipeline.source.project_file,
                     .cluster = request.cluster,
                     .commit = revision.commit,
                     .branch = request.branch.value_or(""),
                     // So its result is never taken for that of the commit's own recipe.
                     .dirty = !revision.todays_recipe.empty(),
                     .purpose = revision.purpose,
                     .variable = revision.variable};
  pipeline.policy = {.retries = pipeline.policy.retries};
  return std::move(pipeline);
}

}  // namespace meshci::operations
