#include "server/operations/revision.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/platform/git.h"
#include "common/platform/random.h"
#include "common/platform/tree.h"
#include "server/operations/export.h"
#include "server/operations/pull_rules.h"
#include "server/operations/selection.h"
#include "store/history/lookup.h"

namespace meshci::operations {

class ExportFolder {
 public:
  explicit ExportFolder(const platform::Path& parent) : path_(parent / platform::random_key()) {
    std::filesystem::create_directories(parent);
    platform::mark_as_own(parent);
  }
  ExportFolder(const ExportFolder&) = delete;
  ExportFolder& operator=(const ExportFolder&) = delete;
  ~ExportFolder() { platform::remove_tree(path_); }

  const platform::Path& path() const { return path_; }

 private:
  platform::Path path_;
};

namespace {

recipes::Project project_at(const platform::Path& tree, const recipes::Project& today, const Request& request) {
  recipes::Project project = today;
  if (request.project_file.empty()) {
    const auto then = recipes::load_project(tree, std::nullopt);
    if (then && then->format == today.format &&
        (then->scopes.contains(request.scope) || !today.scopes.contains(request.scope))) {
      project.scopes = then->scopes;
      project.file = then->file;
      // Budgets and retries are the operator's, and no commit may change them.
      for (auto& [name, scope] : project.scopes) {
        if (request.served_project)
          scope.policy = today.scopes.contains(name) ? today.scopes.at(name).policy : Policy{};
      }
      project.commands = then->commands;
      project.rules = then->rules;
    }
  }
  project.exported_from = std::exchange(project.tree, tree);
  project.linked.clear();
  return project;
}

TrustedSources trusted_for(const Request& request, const std::string& commit) {
  if (!request.mirror) return {};
  const std::string branch = request.branch.value_or("").empty() ? request.mirror->branch : *request.branch;
  return {platform::git_merge_base(request.tree, "refs/heads/" + branch, commit), request.pull_rules->fetch_from};
}

Result<Planned> plan_at(const Request& request, const std::string& commit, const store::StateDir& state,
                        const std::string& todays_recipe = "") {
  const auto today = load_project(request);
  // That is no fault of the commit's, and would be the same at every other.
  if (!today) throw EnvironmentError(fmt::format("{}: {}", today.error().file, today.error().message));
  const auto folder = std::make_shared<const ExportFolder>(state.exports());
  const bool is_confined = is_of_a_pull_request(request, commit);
  const auto trusted = is_confined ? std::optional(trusted_for(request, commit)) : std::nullopt;
  const auto files = export_commit({today->tree, commit, request.mirror.get(), trusted}, folder->path(), state);
  if (!files) return fail(files.error());
  // What `link` names is not in a mirror.
  platform::add_untracked_files(files->tree, today->tree, request.mirror ? std::vector<std::string>() : today->linked);
  if (request.mirror) add_links(files->tree, *request.mirror);
  if (!todays_recipe.empty()) lay_recipes_over(files->tree, todays_recipe, state);
  auto planned = (is_confined ? plan_confined : plan_project)(request, project_at(files->tree, *today, request));
  if (!planned) return planned;
  planned->exported = folder;
  planned->warnings = files->warnings;
  return planned;
}

// The whole scope, with the jobs that are turned off.
Request for_every_job(Request request) {
  request.jobs.clear();
  request.with_quarantined = true;
  return request;
}

std::set<std::string> named_in(const Plan& plan, const Request& request) {
  std::set<std::string> names;
  for (const PlannedJob& job : plan.jobs) names.insert(job.name);
  return history::names_matching(names, request.jobs);
}

// Returns the name of the copy.
Result<std::string> keep_todays_recipe(Request request, const std::string& newest, bool is_asked,
                                       const store::StateDir& state) {
  request.with_quarantined = true;
  const auto planned = request.served_project ? plan_commit(request, newest, state) : plan_request(request);
  if (!planned) return fail(planned.error());
  // A pull request's recipes would run unconfined at other commits.
  if (planned->project.clusters.front().confinement)
    return fail({.message = fmt::format("{} is only a pull request's, so its recipes cannot be used elsewhere", newest),
                 .fix = "name a commit of a branch"});
  return keep_recipes(planned->plan.jobs, planned->project.tree, is_asked, state);
}

RecipeChoice plan_each(const Rerun& rerun, const std::vector<std::string>& commits, const store::StateDir& state) {
  RecipeChoice choice{.todays_recipe = rerun.todays_recipe};
  choice.plans.reserve(commits.size());
  for (const std::string& commit : commits) choice.plans.push_back(plan_rerun(rerun, commit, state));
  return choice;
}

}  // namespace

Result<Planned> plan_commit(Request request, const std::string& revision, const store::StateDir& state) {
  const auto commit = platform::git_commit_of(request.tree, revision);
  if (!commit) return fail(commit.error());
  request.commit = *commit;
  return plan_at(request, *commit, state);
}

Result<Planned> plan_named_jobs(Request request, const std::vector<std::string>& revisions,
                                const store::StateDir& state) {
  request.with_quarantined = true;
  const auto project = load_project(request);
  if (!project) return fail(project.error());
  // The service's tree may be a mirror, which has no files.
  auto planned =
      request.served_project ? plan_commit(request, revisions.front(), state) : plan_project(request, *project);
  for (const std::string& revision : revisions) {
    if (planned) break;
    auto then = plan_commit(for_every_job(request), revision, state);
    if (then && !named_in(then->plan, request).empty()) planned = Planned{*project, std::move(then->plan)};
  }
  if (!planned) return planned;
  const std::set<std::string> named = named_in(planned->plan, request);
  std::erase_if(planned->plan.jobs, [&](const PlannedJob& job) { return !named.contains(job.name); });
  if (const auto runnable = check_runnable(request, *planned); !runnable) return fail(runnable.error());
  return planned;
}

Result<Planned> plan_rerun(const Rerun& rerun, const std::string& commit, const store::StateDir& state) {
  auto planned = plan_at(for_every_job(rerun.request), commit, state, rerun.todays_recipe);
  if (!planned) return planned;
  Plan& plan = planned->plan;
  std::vector<std::string> names;
  for (const PlannedJob& job : plan.jobs) {
    if (rerun.keys.contains(job.key())) names.push_back(job.name);
  }
  if (names.size() < rerun.keys.size()) std::ranges::copy(named_in(plan, rerun.request), std::back_inserter(names));
  if (names.empty()) {
    plan.jobs.clear();
  } else if (const auto kept = keep_only_jobs(plan, names); !kept) {
    return fail(kept.error());
  }
  return planned;
}

NewPipeline prepare_rerun(const Rerun& rerun, const std::string& commit, Planned planned, const store::StateDir& state,
                          Time now) {
  Request request = rerun.request;
  request.with_quarantined = true;
  request.commit = commit;
  if (const std::size_t sign = rerun.variable.find('='); sign != std::string::npos) {
    for (PlannedJob& job : planned.plan.jobs)
      job.work.variables[rerun.variable.substr(0, sign)] = rerun.variable.substr(sign + 1);
  }
  auto prepared = prepare_pipeline(request, std::move(planned), state, now);
  if (!prepared) throw EnvironmentError(fmt::format("{}: {}", prepared.error().file, prepared.error().message));
  NewPipeline& pipeline = prepared->pipeline;
  // A result of today's recipe must never be taken for one of the commit's own.
  pipeline.source.dirty = !rerun.todays_recipe.empty();
  pipeline.source.variable = rerun.variable;
  pipeline.policy = {.retries = pipeline.policy.retries};
  return std::move(pipeline);
}

bool RecipeChoice::has_jobs() const {
  return std::ranges::any_of(plans, [](const Result<Planned>& one) { return one && !one->plan.jobs.empty(); });
}

Result<RecipeChoice> choose_recipe(Rerun rerun, const std::vector<std::string>& commits, const std::string& newest,
                                   bool is_asked, const store::StateDir& state) {
  RecipeChoice own = is_asked ? RecipeChoice() : plan_each(rerun, commits, state);
  if (own.has_jobs()) return own;
  const auto kept = keep_todays_recipe(rerun.request, newest, is_asked, state);
  if (!kept && is_asked) return fail(kept.error());
  if (!kept) return own;
  rerun.todays_recipe = *kept;
  RecipeChoice todays = plan_each(rerun, commits, state);
  return std::move(is_asked || todays.has_jobs() ? todays : own);
}

}  // namespace meshci::operations
