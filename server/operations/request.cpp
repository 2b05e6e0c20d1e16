#include "server/operations/request.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/triage/files.h"
#include "common/logs/steps.h"
#include "common/platform/git.h"
#include "common/platform/hung_folder.h"
#include "common/platform/process.h"
#include "common/platform/random.h"
#include "common/platform/tree.h"
#include "recipes/scope.h"
#include "scheduler/executors/executor.h"
#include "scheduler/policy/moves.h"
#include "scheduler/policy/planner.h"
#include "scheduler/workspace/workspace.h"
#include "server/operations/pull_rules.h"
#include "server/operations/selection.h"

namespace meshci::operations {
namespace {

std::vector<Cluster> clusters_used_by(const Planned& planned) {
  std::vector<Cluster> used;
  std::ranges::copy_if(planned.project.clusters, std::back_inserter(used), [&](const Cluster& cluster) {
    return std::ranges::count(planned.plan.jobs, cluster.name, &PlannedJob::cluster) > 0;
  });
  return used;
}

policy::Elsewhere elsewhere_in(const recipes::Project& project) {
  policy::Elsewhere elsewhere{.tags = project.elsewhere, .clusters = project.unchosen};
  for (const std::string& pattern : project.elsewhere) {
    for (std::string& path : platform::glob(project.tree, pattern)) elsewhere.recipes.insert(std::move(path));
  }
  return elsewhere;
}

}  // namespace

Result<recipes::Project> load_project(const Request& request) {
  auto project = request.served_project
                     ? *request.served_project
                     : recipes::load_project(request.tree, request.project_file.empty()
                                                               ? std::nullopt
                                                               : std::optional<platform::Path>(request.project_file));
  if (project) project->with_known_issues = request.with_quarantined;
  if (project && !request.cluster.empty()) {
    if (const auto kept = recipes::keep_only_cluster(*project, request.cluster); !kept) return fail(kept.error());
  }
  return project;
}

Result<Planned> plan_request(const Request& request) {
  auto project = load_project(request);
  if (!project) return fail(project.error());
  return plan_project(request, std::move(*project));
}

Result<Planned> plan_project(const Request& request, recipes::Project project) {
  auto contents = recipes::read_scope(project, request.scope);
  if (!contents) return fail(contents.error());
  Plan plan = policy::make_plan(project.name, request.scope, std::move(*contents), project.clusters,
                                {project.max_inferred_nodes, request.strict}, elsewhere_in(project));
  if (!request.jobs.empty()) {
    if (const auto kept = keep_only_jobs(plan, request.jobs); !kept) return fail(kept.error());
  }
  if (const auto reader = logs::StepReader::with(project.step_patterns); !reader)
    return fail({project.file, project.step_patterns_line, reader.error().message, reader.error().fix});
  for (PlannedJob& job : plan.jobs) job.work.step_patterns = project.step_patterns;
  read_goldens(plan, project);
  const auto rules = triage::read_rules(project.triage_rules);
  if (!rules) return fail(rules.error());
  for (PlannedJob& job : plan.jobs) job.work.triage_rules = rules->text;
  return Planned{std::move(project), std::move(plan)};
}

Source source_of(const Request& request, const recipes::Project& project) {
  const platform::Path& tree = project.exported_from.empty() ? project.tree : project.exported_from;
  const auto git = request.commit ? platform::GitState{*request.commit}
                                  : platform::git_state(tree).value_or(platform::GitState{.dirty = true});
  return {.tree = tree,
          .project_file = request.project_file.empty()
                              ? ""
                              : std::filesystem::weakly_canonical(std::filesystem::absolute(request.project_file)),
          .cluster = request.cluster,
          .commit = git.commit,
          .branch = request.branch.value_or(git.branch),
          .dirty = git.dirty,
          .rehearsal = request.rehearse,
          .whole = request.jobs.empty() && !request.changed_since,
          .purpose = request.purpose,
          .trigger = request.trigger};
}

Policy policy_of(const Request& request, const recipes::Project& project) {
  const auto scope = project.scopes.find(request.scope);
  Policy policy = scope == project.scopes.end() ? Policy{} : scope->second.policy;
  policy.retries = request.retries.value_or(policy.retries);
  policy.hold_after = request.hold_after.value_or(policy.hold_after);
  if (request.gpu_hours) policy.gpu_hours = request.gpu_hours;
  policy.documentation = project.documentation;
  return policy;
}

Result<void> check_runnable(const Request& request, const Planned& planned) {
  const Plan& plan = planned.plan;
  // A change that touches no job has broken none.
  if (plan.jobs.empty() && !request.changed_since) {
    return fail({planned.project.file, 0, fmt::format("scope {} has no job to run", plan.scope),
                 "`meshci plan` shows what is skipped"});
  }
  const auto is_off = [](const PlannedJob& job) { return job.quarantine.has_value(); };
  if (!request.jobs.empty() && !request.with_quarantined && !plan.jobs.empty() &&
      std::ranges::all_of(plan.jobs, is_off)) {
    const PlannedJob& job = plan.jobs.front();
    return fail({job.recipe, 0, fmt::format("{} is turned off: {}", job.name, *job.quarantine),
                 "add --with-quarantined to run it all the same"});
  }
  return check_commands(clusters_used_by(planned)).map_error([&](InputError error) {
    error.file = planned.project.file;
    return error;
  });
}

Result<void> check_commands(const std::vector<Cluster>& clusters) {
  for (const Cluster& cluster : clusters) {
    const std::vector<std::string> missing = executors::executor_for(cluster).missing_commands();
    if (missing.empty()) continue;
    return fail(
        {.message = fmt::format("cluster {} uses {}, and {} is not on PATH", cluster.name, cluster.engine().title,
                                missing.front()),
         .fix = "run meshci on a login node of that cluster, or choose one with `executor: local` by --cluster"});
  }
  return {};
}

Result<Prepared> prepare_pipeline(const Request& request, Planned planned, const store::StateDir& state, Time now) {
  auto& [project, plan, on_trial, sitting_out, exported, warnings, sandbox] = planned;
  NewPipeline pipeline{{{.key = platform::random_key(),
                         .project = plan.project,
                         .scope = plan.scope,
                         .source = source_of(request, project),
                         .created_at = now,
                         .policy = policy_of(request, project)}}};
  pipeline.skipped = std::move(plan.skipped);
  pipeline.selection = std::move(plan.selection);
  pipeline.clusters = clusters_used_by(planned);
  if (request.rehearse) std::ranges::for_each(plan.jobs, policy::rehearse);
  for (PlannedJob& planned_job : plan.jobs) {
    const bool is_tried = request.with_quarantined || on_trial.contains(planned_job.name);
    Job& job = pipeline.jobs.emplace_back(policy::enqueue(planned_job, is_tried));
    pipeline.work.push_back(std::move(planned_job.work));
    if (const auto why = sitting_out.find(job.plan.name); why != sitting_out.end()) {
      job.status = JobStatus::skipped;
      job.reason = why->second;
    }
  }
  // The service has few threads for this, and tries again by itself. A command can afford to sit out a pause.
  const std::chrono::seconds patience = request.served_project ? platform::kHungAfter : std::chrono::minutes(2);
  for (const Cluster& cluster : pipeline.clusters) platform::require_answer(state.work_dir(cluster), patience);
  // The snapshot is of the files that were planned. For a commit those are its export, and not the user's tree.
  const std::string users_tree = std::exchange(pipeline.source.tree, project.tree);
  const auto left_out =
      workspace::create_workspaces(state, pipeline, project.linked, secrets_for(request, pipeline.clusters));
  if (!left_out) return fail(left_out.error());
  pipeline.source.tree = users_tree;
  workspace::save_origin(state, pipeline, users_tree);
  // The tree may have been edited, or another commit pulled, while it was being copied.
  if (Source& source = pipeline.source; !source.dirty && !request.commit) {
    const auto git = platform::git_state(project.tree);
    source.dirty = !git || git->dirty || git->commit != source.commit;
  }
  Prepared prepared{std::move(pipeline), std::move(warnings)};
  if (!left_out->empty()) {
    prepared.warnings.push_back(
        {project.file, 0,
         fmt::format("jobs will not see what is large and ignored by git: {}", fmt::join(*left_out, ", ")),
         "if they need one, list it under `link:`; they can then write to it too"});
  }
  for (const Cluster& cluster : prepared.pipeline.clusters) {
    if (!cluster.engine().is_remote || !cluster.work_dir.empty()) continue;
    prepared.warnings.push_back(
        {project.file, 0,
         fmt::format("cluster {} has no work_dir, so its nodes must see the state directory", cluster.name),
         "unless the cluster is this one machine, set work_dir to a folder that all its nodes share"});
  }
  return prepared;
}

void add_new_warnings(std::vector<InputError>& warnings, const std::vector<InputError>& more) {
  for (const InputError& one : more) {
    if (std::ranges::count(warnings, one.message, &InputError::message) == 0) warnings.push_back(one);
  }
}

}  // namespace meshci::operations
