#include <algorithm>

#include "common/core/text.h"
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

constexpr std::string_view kProxies[] = {"http_proxy", "https_proxy", "all_proxy", "no_proxy"};  // In either case.
constexpr std::string_view kAuthorities[] = {"SSL_CERT_FILE",  "SSL_CERT_DIR",   "REQUESTS_CA_BUNDLE",
                                             "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT"};

bool names_a_proxy(const std::string& name) { return std::ranges::count(kProxies, lower_case(name)) > 0; }
bool names_authorities(const std::string& name) { return std::ranges::count(kAuthorities, name) > 0; }

// A proxy's address may lack its scheme, and its password may have any character.
std::string proxy_without_login(std::string proxy) {
  const std::size_t end = proxy.rfind('@');
  const std::size_t begin = proxy.find("://") < end ? proxy.find("://") + 3 : 0;
  return end == std::string::npos ? proxy : proxy.erase(begin, end + 1 - begin);
}

// These name folders of this machine, and would hide the image's own.
constexpr std::string_view kNotInContainers[] = {"TMPDIR",      "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "PYTHONPATH",
                                                 "VIRTUAL_ENV", "CONDA_PREFIX",   "CUDA_HOME"};

bool would_mislead(const std::string& name, const Cluster& cluster) {
  // A sandbox with no network has only the loopback interface.
  const auto& confinement = cluster.confinement;
  if (confinement && confinement->isolation == Isolation::sandbox && !confinement->has_network)
    return name.ends_with("_SOCKET_IFNAME") || names_a_proxy(name);
  if (!cluster.engine().is_remote) return false;
  const bool names_a_path = std::ranges::count(kNotInContainers, name) > 0 || names_authorities(name);
  return name == "CUDA_VISIBLE_DEVICES" || (cluster.remote.container && names_a_path);
}

}  // namespace

Variables inherited_variables(const Variables& caller, const Cluster& cluster) {
  Variables inherited;
  for (const auto& [name, value] : caller) {
    const auto is_among = [&wanted = name](const auto& patterns) {
      return std::ranges::any_of(patterns, [&](const std::string& one) { return platform::matches(one, wanted); });
    };
    const bool is_usual = (is_among(kInherited) || is_for_network(name)) && !would_mislead(name, cluster);
    const bool is_safe = !cluster.confinement || (!names_a_proxy(name) && logs::secrets_in(name, value).empty());
    if (is_among(cluster.pass_env) || (is_usual && is_safe)) {
      inherited[name] = value;
    } else if (is_usual && names_a_proxy(name)) {
      inherited[name] = proxy_without_login(value);
    }
  }
  return inherited;
}

bool is_for_network(const std::string& name) { return names_a_proxy(name) || names_authorities(name); }

std::vector<std::string> ca_paths_in(const Variables& variables) {
  std::vector<std::string> paths;
  for (const auto& [name, value] : variables) {
    if (names_authorities(name) && value.starts_with('/')) paths.push_back(value);
  }
  return paths;
}

}  // namespace meshci::workspace
