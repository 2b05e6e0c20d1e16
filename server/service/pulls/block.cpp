#include <algorithm>

#include <fmt/core.h>

#include "common/platform/process.h"
#include "server/service/config.h"

namespace meshci::service {
namespace {

// Whoever reaches one of these sockets can submit jobs as the account.
constexpr const char* kSlurmCredentials[] = {"/run/munge/munge.socket.2", "/run/slurm/sack.socket"};
constexpr const char* kCredentialsAtHome[] = {
    ".aws/credentials",    ".cache/huggingface/stored_tokens", ".cache/huggingface/token", ".git-credentials", ".netrc",
    ".ssh/authorized_keys"};

void choose_isolation(recipes::Fields& fields, const std::string& key, const Cluster& cluster, Isolation isolation,
                      operations::PullRules& rules) {
  rules.isolation[cluster.name] = isolation;
  if (isolation == Isolation::container && !cluster.remote.container) {
    fields.error(key, fmt::format("asks for a container, and cluster {} has none", cluster.name),
                 "give it a `container`, or choose `sandbox`");
  } else if (isolation == Isolation::sandbox && cluster.remote.container) {
    fields.error(key, fmt::format("asks for a sandbox, and the jobs of cluster {} need its container", cluster.name),
                 "choose for each cluster, as in `isolation: {small: sandbox}`");
  }
}

// `isolation` is one value for all clusters, or a map with a value for each.
void read_isolation(recipes::Fields& fields, const std::vector<Cluster>& clusters, operations::PullRules& rules) {
  const yaml::Value* value = fields.value("isolation");
  if (value != nullptr && value->is(yaml::Value::Kind::map)) {
    recipes::Fields each = fields.section("isolation");
    for (const Cluster& cluster : clusters) {
      if (const auto own = each.choice<Isolation>(cluster.name))
        choose_isolation(each, cluster.name, cluster, *own, rules);
    }
    each.warn_of_unread_keys();
  } else if (const auto all = fields.choice<Isolation>("isolation")) {
    for (const Cluster& cluster : clusters) choose_isolation(fields, "isolation", cluster, *all, rules);
    if (all == Isolation::none) rules.planning = Isolation::none;
  }
  constexpr auto kPlanning = name_list("sandbox", "none");
  if (const auto planning = fields.choice("planning", kPlanning))
    rules.planning = *planning == 0 ? Isolation::sandbox : Isolation::none;
}

void read_mounts(recipes::Fields& fields, Confinement& reach) {
  for (const std::string& mount : fields.texts("mounts")) {
    const bool is_writable = mount.ends_with(":rw");
    const std::string named = mount.substr(0, mount.size() - (is_writable || mount.ends_with(":ro") ? 3 : 0));
    const platform::Path path = (platform::Path(named) / "").lexically_normal().parent_path();
    const bool is_the_kernels =
        std::ranges::distance(path) == 2 && (path == "/proc" || path == "/dev" || path == "/run");
    if (!path.is_absolute() || named.find_first_of(":,") != std::string::npos) {
      fields.error("mounts", fmt::format("has '{}', which is not one absolute path", mount),
                   "write each as `/data`, or as `/scratch/cache:rw` if they may write there");
    } else if (path == "/" || is_the_kernels) {
      fields.error("mounts", fmt::format("has '{}', which would undo their isolation", mount),
                   "name the folders that they need");
    } else {
      (is_writable ? reach.writable : reach.readable).push_back(path);
    }
  }
}

}  // namespace

operations::PullRules read_pull_block(recipes::Fields fields, const ServedProject& project) {
  operations::PullRules rules{.pass_env = fields.texts("pass_env"), .gpu_hours = fields.positive_number("gpu_hours")};
  read_isolation(fields, project.settled->clusters, rules);
  read_mounts(fields, rules.reach);
  // Other jobs read what is linked, so a pull request may not write there.
  for (const auto& [path, target] : project.mirror->links) rules.reach.readable.push_back(target);
  rules.fetch_from = fields.texts("fetch_from");
  rules.reach.has_network = fields.flag("network").value_or(false);
  if (fields.value("setup") != nullptr) rules.setup = fields.texts("setup");
  for (const Secret& secret : project.secrets) {
    if (secret.reaches_pull_requests) rules.secrets.insert(secret.name);
  }
  fields.warn_of_unread_keys();
  return rules;
}

void hide_the_service(const Config& config, const store::StateDir& state, const std::vector<std::string>& files,
                      Confinement& reach) {
  reach.hidden_files = files;
  reach.hidden_files.push_back(state.database());
  std::ranges::copy(kSlurmCredentials, std::back_inserter(reach.hidden_files));
  reach.hidden_folders = {state.path};
  for (const auto& [name, project] : config.projects) {
    for (const Cluster& cluster : project.settled->clusters) {
      if (!cluster.work_dir.empty()) reach.hidden_folders.push_back(cluster.work_dir);
    }
  }
  Variables own = platform::own_variables();
  if (const platform::Path home = own["HOME"]; home.is_absolute()) {
    for (const char* name : kCredentialsAtHome) reach.hidden_files.push_back(home / name);
    reach.hidden_folders.push_back(home / ".ssh");
  }
  if (const platform::Path hub = own["HF_HOME"]; hub.is_absolute()) {
    for (const char* name : {"token", "stored_tokens"}) reach.hidden_files.push_back(hub / name);
  }
}

}  // namespace meshci::service
