#include "server/operations/pull_rules.h"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/platform/git.h"
#include "common/platform/reach.h"
#include "common/platform/sandbox.h"
#include "scheduler/workspace/workspace.h"

namespace meshci::operations {
namespace {

// A container's other options may mount more, or keep the container for the next job.
constexpr std::string_view kHarmlessOptions[] = {"--container-entrypoint",
                                                 "--container-env",
                                                 "--container-readonly",
                                                 "--container-remap-root",
                                                 "--container-writable",
                                                 "--env",
                                                 "--no-container-entrypoint",
                                                 "--no-container-remap-root",
                                                 "--nv",
                                                 "--rocm",
                                                 "--writable-tmpfs"};

bool is_harmless(const std::string& option) {
  return std::ranges::count(kHarmlessOptions, option.substr(0, option.find('='))) > 0;
}

std::optional<Isolation> isolation_of(const Cluster& cluster, const PullRules& rules) {
  if (const auto chosen = rules.isolation.find(cluster.name); chosen != rules.isolation.end()) return chosen->second;
  if (!cluster.engine().is_remote) return Isolation::sandbox;
  return cluster.remote.container ? std::optional(Isolation::container) : std::nullopt;
}

// Each is SOURCE:TARGET:FLAG. Later jobs read what is on a cluster's own mounts, so those are read-only.
std::vector<std::string> wanted_mounts(const Container& container, const Confinement& reach) {
  std::map<std::string, std::string> by_target;
  for (const std::string& mount : container.mounts) {
    const std::string source = mount.substr(0, mount.find(':'));
    const std::string rest = mount.size() > source.size() ? mount.substr(source.size() + 1) : source;
    const std::string target = rest.substr(0, rest.find(':'));
    by_target[target] = fmt::format("{}:{}:ro", source, target);
  }
  for (const std::string& path : reach.readable) by_target[path] = fmt::format("{0}:{0}:ro", path);
  for (const std::string& path : reach.writable) by_target[path] = fmt::format("{0}:{0}:rw", path);
  const auto mounts = std::views::values(by_target);
  return {mounts.begin(), mounts.end()};
}

// A container cannot hide a part of a mount, as a sandbox does.
std::optional<std::string> exposed_by(const std::string& mount, const Confinement& reach) {
  std::error_code ignored;
  const platform::Path source = std::filesystem::weakly_canonical(mount.substr(0, mount.find(':')), ignored);
  for (const auto* paths : {&reach.hidden_folders, &reach.hidden_files}) {
    for (const std::string& hidden : *paths) {
      if (platform::is_within(std::filesystem::weakly_canonical(hidden, ignored), source)) return hidden;
    }
  }
  return std::nullopt;
}

void close_container(RemoteSettings& remote, const Confinement& reach) {
  Container& container = remote.container.value();
  container.mounts = wanted_mounts(container, reach);
  std::erase_if(container.mounts, [&](const std::string& mount) { return exposed_by(mount, reach).has_value(); });
  std::erase_if(container.args, std::not_fn(is_harmless));
}

// The operator's project file may name Pythons that are not on the PATH, and a mount may be a virtual environment.
std::vector<std::string> software_of(const recipes::Project& project, const Cluster& cluster) {
  std::vector<std::string> folders;
  const auto add = [&](const platform::Path& python) {
    if (python.is_absolute()) folders.push_back(python.parent_path());
  };
  add(project.python.value_or(""));
  for (const auto& [name, scope] : project.scopes) {
    if (const yaml::Value* python = scope.ci.child("python")) add(python->text);
  }
  for (const std::string& mount : cluster.confinement.value().readable) add(mount + "/bin/python3");
  const Variables variables = workspace::inherited_variables(platform::own_variables(), cluster);
  std::vector<std::string> paths = platform::installation_folders(variables, folders);
  std::ranges::copy(workspace::ca_paths_in(variables), std::back_inserter(paths));
  return paths;
}

void confine(Cluster& cluster, Isolation isolation, const PullRules& rules, const recipes::Project& project) {
  Confinement& confinement = cluster.confinement.emplace(rules.reach);
  confinement.isolation = isolation;
  confinement.has_network = confinement.has_network || cluster.engine().is_remote;  // Nodes meet over it.
  cluster.pass_env = rules.pass_env;
  RemoteSettings& remote = cluster.remote;
  if (rules.setup) remote.setup = *rules.setup;
  if (isolation == Isolation::none) return;
  std::erase_if(remote.srun_args,
                [](const std::string& option) { return option.starts_with("--container") && !is_harmless(option); });
  if (isolation == Isolation::container) return close_container(remote, confinement);
  std::ranges::copy(software_of(project, cluster), std::back_inserter(confinement.readable));
}

// A job's name is also the path of a folder that it may write, which must lie in no other job's.
Result<Planned> with_plain_names(Planned planned) {
  std::set<platform::Path> names;
  for (const PlannedJob& job : planned.plan.jobs) names.insert(job.name);
  const platform::Path* earlier = nullptr;
  for (const platform::Path& name : names) {
    const bool is_plain = name.is_relative() && name == name.lexically_normal() && !name.string().starts_with('.');
    if (!is_plain || (earlier != nullptr && platform::is_within(name, *earlier)))
      return fail({.message = fmt::format("a job cannot be named {}", name.string()), .fix = "rename its recipe"});
    earlier = &name;
  }
  return planned;
}

}  // namespace

double PullRules::budget_in(const recipes::Project& project, const std::string& scope) const {
  const auto found = project.scopes.find(scope);
  const auto of_scope = found == project.scopes.end() ? std::nullopt : found->second.policy.gpu_hours;
  return gpu_hours.value_or(std::min(of_scope.value_or(kPullGpuHours), kPullGpuHours));
}

std::vector<InputError> obstacles_to_pulls(const PullRules& rules, const recipes::Project& project) {
  std::vector<InputError> obstacles;
  bool needs_sandbox = rules.planning == Isolation::sandbox && (project.format->runs_python || project.python);
  for (const Cluster& cluster : project.clusters) {
    const auto isolation = isolation_of(cluster, rules);
    needs_sandbox = needs_sandbox || (!cluster.engine().is_remote && isolation == Isolation::sandbox);
    if (isolation) continue;
    obstacles.push_back(
        {project.file, 0,
         fmt::format("pull requests need a container on cluster {}, or the service's pull_requests.isolation set",
                     cluster.name),
         "give the cluster a `container`; or install bubblewrap on its nodes, and set `pull_requests: {isolation: "
         "sandbox}` in the service's configuration. `isolation: none` gives them all of the service's power"});
  }
  if (const auto fault = needs_sandbox ? platform::sandbox_fault() : std::nullopt) {
    obstacles.push_back(
        {project.file, 0, "pull requests need bubblewrap, and user namespaces, on the service's machine",
         fmt::format("install and allow them, as docs/security.md says. The sandbox failed with: {}", *fault)});
  }
  return obstacles;
}

std::vector<InputError> mounts_left_out(const PullRules& rules, const recipes::Project& project) {
  std::vector<InputError> warnings;
  for (const Cluster& cluster : project.clusters) {
    if (isolation_of(cluster, rules) != Isolation::container) continue;
    for (const std::string& mount : wanted_mounts(cluster.remote.container.value(), rules.reach)) {
      const auto exposed = exposed_by(mount, rules.reach);
      if (!exposed) continue;
      warnings.push_back({project.file, 0,
                          fmt::format("pull requests on cluster {} go without the mount {}, since it would show {}",
                                      cluster.name, mount.substr(0, mount.find(':')), *exposed),
                          "name the folders in it that they need under the service's `pull_requests.mounts`"});
    }
  }
  return warnings;
}

bool is_of_a_pull_request(const Request& request, const std::string& commit) {
  // The run of a pull request's base branch is confined too, so that only the code differs between the two.
  if (request.purpose == Purpose::pull_request || (request.trigger && request.trigger->pull_request)) return true;
  if (!request.pull_rules) return false;
  const std::string refs = platform::git(request.tree, {"for-each-ref", "--format=%(refname)", "--contains",
                                                        commit.c_str(), "refs/heads", "refs/tags"})
                               .value_or("");
  // The branches of GitHub's merge queue hold pull requests that have not been merged.
  return std::ranges::all_of(split(refs, '\n'),
                             [](std::string_view ref) { return ref.starts_with("refs/heads/gh-readonly-queue/"); });
}

Result<Planned> plan_confined(const Request& request, recipes::Project project) {
  if (!request.pull_rules) return fail({.message = "the project no longer takes pull requests"});
  const PullRules& rules = *request.pull_rules;
  const auto obstacles = rules.is_set_up ? std::vector<InputError>() : obstacles_to_pulls(rules, project);
  if (!obstacles.empty()) return fail(obstacles.front());
  for (Cluster& cluster : project.clusters) confine(cluster, isolation_of(cluster, rules).value(), rules, project);

  // Planning is a job on this machine that may write nothing. It could otherwise change the tree that is then copied.
  Cluster here;
  confine(here, rules.planning, rules, project);
  Confinement& reach = here.confinement.value();
  std::ranges::move(std::exchange(reach.writable, {}), std::back_inserter(reach.readable));
  reach.readable.push_back(project.tree);
  if (!project.triage_rules.empty()) reach.readable.push_back(std::filesystem::absolute(project.triage_rules));
  const PlanningSandbox sandbox{reach, workspace::inherited_variables(platform::own_variables(), here)};
  const platform::ConfinedThread thread(sandbox.confinement, sandbox.variables);
  auto planned = plan_project(request, std::move(project)).and_then(with_plain_names);
  if (planned) planned->sandbox = sandbox;
  return planned;
}

Variables secrets_for(const Request& request, const std::vector<Cluster>& clusters) {
  Variables secrets = request.secrets;
  if (std::ranges::any_of(clusters, [](const Cluster& cluster) { return cluster.confinement.has_value(); }))
    std::erase_if(secrets, [&](const auto& secret) { return !request.pull_rules->secrets.contains(secret.first); });
  return secrets;
}

}  // namespace meshci::operations
