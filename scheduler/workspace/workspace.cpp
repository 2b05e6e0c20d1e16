#include "scheduler/workspace/workspace.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/triage/rules/literal_prefilter.h"
#include "common/core/json.h"
#include "common/logs/mask.h"
#include "common/platform/import_guard.h"
#include "common/platform/process.h"
#include "common/platform/tree.h"
#include "recipes/templates.h"
#include "scheduler/executors/own_tree.h"
#include "scheduler/workspace/job_folders.h"

namespace meshci::workspace {
namespace {

namespace fs = std::filesystem;

struct Workspace {
  platform::Path path;

  platform::Path snapshot() const { return path / "checkout"; }
  platform::Path attempts() const { return path / "attempts"; }
  AttemptDir dir_of(const Attempt& attempt) const { return {attempts() / attempt.key}; }
  platform::Path programs(const Cluster& cluster) const {
    return cluster.remote.programs.empty() ? path / "bin" : platform::Path(cluster.remote.programs);
  }
  platform::Path variables() const { return path / "variables.json"; }
  platform::Path origin() const { return path / "origin.json"; }
  platform::Path secrets() const { return path / "secrets.json"; }
};

Variables variables_in(const platform::Path& file) {
  return decode<Variables>(platform::read_file(file).value_or("{}"));
}

void save_variables(const Workspace& workspace, const Cluster& cluster) {
  // Another cluster may have the same work_dir.
  Variables variables = variables_in(workspace.variables());
  variables.merge(inherited_variables(platform::own_variables(), cluster));
  platform::replace_file(workspace.variables(), encode(variables));
}

// Nodes need not see where meshci is installed, and an upgrade must not change a pipeline that is under way.
void copy_programs(const platform::Path& to) {
  if (!fs::create_directory(to)) return;
  for (const char* name : {"ci-agent", "meshci-probe", "meshci-probe-cuda"}) {
    if (const platform::Path own = platform::program_dir() / name; fs::exists(own)) fs::copy_file(own, to / name);
  }
}

Variables saved_variables(const Workspace& workspace, const Cluster& cluster) {
  const auto saved = platform::read_file(workspace.variables());
  if (!saved) throw EnvironmentError(fmt::format("the pipeline's folder {} is gone", workspace.path.string()));
  return inherited_variables(decode<Variables>(*saved), cluster);
}

// A remote engine passes on the inherited variables itself, so that set-up lines and containers can change them.
Variables job_variables(const Workspace& workspace, const Pipeline& pipeline, const Job& job, const Work& work,
                        const platform::Path& programs) {
  const Cluster& cluster = pipeline.cluster_of(job);
  Variables variables = cluster.engine().is_remote ? Variables() : saved_variables(workspace, cluster);
  variables["PYTHONUNBUFFERED"] = "1";  // Or steps would arrive late, and a killed rank's last lines never.
  variables["MESHCI_PROBE_BACKEND"] = cluster.probe_backend;
  for (const auto& [name, value] : work.variables) variables[name] = value;
  if (!cluster.engine().is_remote) add_to_path(programs, variables);

  const Attempt& attempt = *job.last_attempt();
  variables["MESHCI_PIPELINE"] = std::to_string(pipeline.id);
  variables["MESHCI_COMMIT"] = pipeline.source.commit;  // The snapshot has no .git to ask.
  variables["MESHCI_JOB"] = job.plan.name;
  variables["MESHCI_ATTEMPT"] = std::to_string(attempt.number);
  variables["MESHCI_OUTPUT_DIR"] = job_folder(workspace.path, job, attempt).output();
  if (const auto base = base_folder(workspace.path, pipeline, job)) {
    variables["MESHCI_BASE_JOB"] = base->job;
    variables["MESHCI_BASE_OUTPUT_DIR"] = base->output();
  }
  if (!work.python.empty()) variables[kPythonVariable] = workspace.dir_of(attempt).checkout() / work.python;
  variables[kAttemptKeyVariable] = attempt.key;
  return variables;
}

void clear_attempt(const Workspace& workspace, const Job& job, const Attempt& attempt) {
  const AttemptDir dir = workspace.dir_of(attempt);
  // The launch file goes first. A late duplicate that finds the claims gone then has no command to start.
  ::unlink(dir.launch().c_str());
  keep_what_was_added(dir, workspace.snapshot(), job_folder(workspace.path, job, attempt));
  platform::remove_tree(dir.path);
}

}  // namespace

Result<std::vector<std::string>> create_workspaces(const store::StateDir& state, const Pipeline& pipeline,
                                                   const std::vector<std::string>& linked, const Variables& secrets) {
  const auto undo = [&] {
    for (const Cluster& cluster : pipeline.clusters) platform::remove_tree(state.workspace(pipeline, cluster));
  };
  try {
    std::vector<std::string> left_out;
    for (const Cluster& cluster : pipeline.clusters) {
      const Workspace workspace{state.workspace(pipeline, cluster)};
      if (fs::create_directories(workspace.path)) {
        fs::permissions(workspace.path, fs::perms::owner_all);
        platform::mark_as_own(workspace.path);
        left_out = platform::snapshot(pipeline.source.tree, workspace.snapshot(), linked);
      }
      save_variables(workspace, cluster);
      if (!secrets.empty()) platform::replace_file(workspace.secrets(), encode(secrets));
      if (cluster.engine().is_remote && cluster.remote.programs.empty()) copy_programs(workspace.programs(cluster));
    }
    return left_out;
  } catch (const fs::filesystem_error& error) {
    undo();
    const auto code = error.code();
    if (code != std::errc::permission_denied && code != std::errc::read_only_file_system &&
        code != std::errc::not_a_directory)
      throw;
    return fail({error.path1(), 0, "cannot copy the tree to the work directory: " + code.message(),
                 "make the tree readable (or have git ignore this part of it), and the cluster's work_dir writable"});
  } catch (...) {
    undo();
    throw;
  }
}

void save_origin(const store::StateDir& state, const Pipeline& pipeline, const platform::Path& tree) {
  std::vector<platform::Path> own_folders = {state.path};
  for (const Cluster& cluster : pipeline.clusters) own_folders.push_back(state.workspace(pipeline, cluster));
  const std::string origin = encode(platform::origin_of(tree, own_folders));
  for (const Cluster& cluster : pipeline.clusters) {
    platform::replace_file(Workspace{state.workspace(pipeline, cluster)}.origin(), origin);
  }
}

std::vector<std::string> secrets_of(const store::StateDir& state, const Pipeline& pipeline, const Job& job) {
  const Workspace workspace{state.workspace(pipeline, pipeline.cluster_of(job))};
  std::vector<std::string> secrets = logs::secrets_in(variables_in(workspace.variables()));
  for (auto& secret : variables_in(workspace.secrets())) secrets.push_back(std::move(secret.second));
  return secrets;
}

void tidy_workspace(const platform::Path& work_dir, const Pipeline& pipeline) {
  // Half of a bisection's runs fail, and git has their checkouts.
  const bool any_failed = pipeline.source.purpose != Purpose::bisection &&
                          std::ranges::count(pipeline.jobs, JobStatus::failed, &Job::status) > 0;
  const Workspace workspace{work_dir / pipeline.key};
  platform::remove_tree(workspace.variables());
  platform::remove_tree(workspace.secrets());
  platform::remove_tree(workspace.origin());
  for (const Job& job : pipeline.jobs) {
    for (const Attempt& attempt : job.attempts) clear_attempt(workspace, job, attempt);
  }
  platform::remove_tree(workspace.attempts());
  platform::remove_tree(workspace.path / "bin");
  tidy_job_folders(workspace.path, pipeline, workspace.attempts());
  if (!any_failed) remove_snapshot_in(workspace.path);
}

void tidy_workspaces(const store::StateDir& state, const Pipeline& pipeline) {
  for (const Cluster& cluster : pipeline.clusters) tidy_workspace(state.work_dir(cluster), pipeline);
}

bool is_untidy(const platform::Path& workspace) {
  return platform::is_present(Workspace{workspace}.variables()) ||
         platform::is_present(Workspace{workspace}.attempts());
}

void remove_snapshot_in(const platform::Path& workspace) {
  std::error_code error;
  const bool has_more = fs::exists(workspace / "jobs", error) || error || fs::exists(workspace / "output", error);
  platform::remove_tree(has_more ? Workspace{workspace}.snapshot() : workspace);
}

AttemptDir attempt_dir(const store::StateDir& state, const Pipeline& pipeline, const Job& job) {
  return Workspace{state.workspace(pipeline, pipeline.cluster_of(job))}.dir_of(*job.last_attempt());
}

void clear_last_attempt(const store::StateDir& state, const Pipeline& pipeline, const Job& job) {
  clear_attempt({state.workspace(pipeline, pipeline.cluster_of(job))}, job, *job.last_attempt());
}

executors::Allocation allocation_of(const store::StateDir& state, const Pipeline& pipeline, const Job& job) {
  const Attempt& attempt = *job.last_attempt();
  return {.key = attempt.key,
          .dir = attempt_dir(state, pipeline, job),
          .nodes = job.plan.nodes,
          .job = job.plan.name,
          .job_id = attempt.engine_job.id,
          .avoids_hosts = !attempt.placement.avoided_hosts.empty(),
          .is_in_doubt = attempt.doubted_since && attempt.status != AttemptStatus::submitting};
}

executors::Order order_of(const store::StateDir& state, const Pipeline& pipeline, const Job& job) {
  const Cluster& cluster = pipeline.cluster_of(job);
  const Workspace workspace{state.workspace(pipeline, cluster)};
  const auto base = base_folder(workspace.path, pipeline, job);
  return {.cluster = cluster,
          .gpus_per_node = job.plan.gpus_per_node,
          .time_limit = job.plan.time_limit,
          .avoided_hosts = job.last_attempt()->placement.avoided_hosts,
          .segment = job.plan.segment,
          .workspace = workspace.path,
          .snapshot = workspace.snapshot(),
          .checkout = workspace.dir_of(*job.last_attempt()).checkout(),
          .outputs = job_folder(workspace.path, job, *job.last_attempt()).outputs(),
          .base_outputs = base ? base->outputs() : platform::Path(),
          .programs = workspace.programs(cluster),
          .variables = saved_variables(workspace, cluster)};
}

void write_launch(const store::StateDir& state, const Pipeline& pipeline, const Job& job, const Work& work,
                  const platform::Path& programs) {
  const Cluster& cluster = pipeline.cluster_of(job);
  const Workspace workspace{state.workspace(pipeline, cluster)};
  const AttemptDir dir = attempt_dir(state, pipeline, job);
  const JobFolder folder = job_folder(workspace.path, job, *job.last_attempt());
  // That folder is made last. From then on the job may be running, and its files are its own.
  if (fs::exists(folder.path)) return;
  Launch launch{.command = work.command,
                .launcher = work.launcher,
                .nodes = job.plan.nodes,
                .ranks_per_node = job.plan.gpus_per_node,
                .time_limit = job.plan.time_limit,
                .peer_timeout = std::max(cluster.remote.time_margin, cluster.remote.grace),
                .checkout = dir.checkout(),
                .origin = decode<Origin>(platform::read_file(workspace.origin()).value_or("{}")),
                .variables = job_variables(workspace, pipeline, job, work, programs),
                .secrets = secrets_of(state, pipeline, job),
                .gpus = job.last_attempt()->placement.gpus,
                .record = work.record};
  for (const auto& [name, value] : variables_in(workspace.secrets())) launch.variables[name] = value;
  for (const std::string& pattern : work.step_patterns) {
    // Every line holds the empty word.
    std::ranges::move(triage::words_needed_by(pattern).value_or(std::vector<std::string>{""}),
                      std::back_inserter(launch.step_words));
  }
  launch.variables["MESHCI_CONFIG"] = dir.config();
  launch.variables["MESHCI_ATTEMPT_DIR"] = dir.path;

  // Automodel's layers put checkpoints in {PIPELINE_DIR}/{TEST_NAME}, which this makes the job's output folder.
  Variables for_templates = launch.variables;
  for_templates.insert({{"PIPELINE_DIR", folder.outputs()},
                        {"TEST_NAME", job.plan.name},
                        {"NNODES", std::to_string(launch.nodes)},
                        {"NPROC_PER_NODE", std::to_string(launch.ranks_per_node)}});
  for_templates.merge(saved_variables(workspace, cluster));
  for (const auto& [name, text] : work.templated_variables) {
    launch.variables.try_emplace(name, recipes::fill_template(text, for_templates, pipeline.created_at));
  }
  if (cluster.engine().is_remote) launch.cluster_programs = workspace.programs(cluster);
  // A format may give its scripts a stand-in for this variable, which must not hide the engine's own value.
  launch.variables.erase(std::string(cluster.engine().job_id_variable));

  fs::create_directories(dir.path);
  // On a remote engine the batch job does this, once it has its nodes.
  if (!cluster.engine().is_remote) executors::make_own_tree(order_of(state, pipeline, job));
  platform::replace_file(dir.config(),
                         recipes::fill_config(work.config, work.templated_keys, for_templates, pipeline.created_at));
  for (const PhaseConfig& phase : work.later_configs) {
    const platform::Path path = dir.path / (phase.variable + ".yaml");
    launch.variables[phase.variable] = path;
    platform::replace_file(
        path, recipes::fill_config(phase.config, phase.templated_keys, for_templates, pipeline.created_at));
  }
  for (const auto& [name, text] : work.modules) {
    fs::create_directories(dir.path / "python");
    platform::replace_file(dir.path / "python" / (name + ".py"), text);
  }
  platform::replace_file(dir.launch(), encode(launch));
  make_job_folder(workspace.path, pipeline, job, work, dir);
}

}  // namespace meshci::workspace
