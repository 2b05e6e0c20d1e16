#include <algorithm>

#include "common/logs/mask.h"
#include "common/platform/tree.h"
#include "scheduler/workspace/workspace.h"

namespace meshci::workspace {
namespace {

// docs/running.md has this list too.
constexpr const char* kInherited[] = {
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LC_*",
    "TZ",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "PYENV_*",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "CUDA_HOME",
    "CUDA_VISIBLE_DEVICES",
    "OMP_NUM_THREADS",
    "NCCL_*",
    "GLOO_*",
    "TORCH_*",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "HF_DATASETS_CACHE",
};

// These name folders of this machine, and would hide the image's own.
constexpr std::string_view kNotInContainers[] = {"TMPDIR",      "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "PYTHONPATH",
                                                 "VIRTUAL_ENV", "CONDA_PREFIX",   "CUDA_HOME"};

bool would_mislead(const std::string& name, const Cluster& cluster) {
  // A sandbox with no network has only the loopback interface.
  const auto& confinement = cluster.confinement;
  if (confinement && confinement->isolation == Isolation::sandbox && !confinement->has_network)
    return name.ends_with("_SOCKET_IFNAME");
  if (!cluster.engine().is_remote) return false;
  return name == "CUDA_VISIBLE_DEVICES" || (cluster.remote.container && std::ranges::count(kNotInContainers, name) > 0);
}

}  // namespace

Variables inherited_variables(const Variables& caller, const Cluster& cluster) {
  Variables inherited;
  for (const auto& variable : caller) {
    const auto names_it = [&](const std::string& pattern) { return platform::matches(pattern, variable.first); };
    const bool is_usual = std::ranges::any_of(kInherited, names_it) && !would_mislead(variable.first, cluster);
    const bool is_withheld =
        is_usual && cluster.confinement && !logs::secrets_in(variable.first, variable.second).empty();
    if ((is_usual && !is_withheld) || std::ranges::any_of(cluster.pass_env, names_it)) {
      inherited.insert(variable);
    }
  }
  return inherited;
}

}  // namespace meshci::workspace
