#include "driver/variables.h"

#include <algorithm>

#include "platform/tree.h"

namespace meshci::driver {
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

}  // namespace

Variables inherited_variables(const Variables& caller, const Cluster& cluster) {
  Variables inherited;
  for (const auto& variable : caller) {
    const auto names_it = [&](const std::string& pattern) { return platform::matches(pattern, variable.first); };
    if (std::ranges::any_of(kInherited, names_it) || std::ranges::any_of(cluster.pass_env, names_it)) {
      inherited.insert(variable);
    }
  }
  return inherited;
}

}  // namespace meshci::driver
