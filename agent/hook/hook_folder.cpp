#include "agent/hook/hook_folder.h"

#include <iostream>

#include "common/core/embedded.h"
#include "common/core/text.h"
#include "common/platform/import_guard.h"

namespace meshci::agent {
namespace {

std::string settings_of(const Launch& launch) {
  std::string ignored;
  for (const std::string& path : launch.origin.ignored) ignored += path + "\n";
  return "tree=" + launch.checkout + '\0' + "ignored=" + ignored + '\0' +
         "record=" + (launch.record ? "true" : "false");
}

void write_hook(const Launch& launch, const HookFolder& hook) {
  std::filesystem::create_directories(hook.package() / "meshci_hook");
  std::filesystem::create_directories(hook.records());
  for (const auto& [name, text] : embedded::hook_package()) platform::replace_file(hook.package() / name, text);
  platform::replace_file(hook.package() / "meshci_hook/import_guard.py",
                         platform::import_guard(launch.origin, launch.checkout));
  platform::replace_file(hook.settings(), settings_of(launch));
  platform::replace_file(hook.intact(), "");
}

}  // namespace

std::vector<HookFolder> HookFolder::neighbours() const {
  std::vector<HookFolder> others;
  for (const platform::Path& entry : platform::entries_of(path.parent_path())) {
    if (entry != path) others.push_back({entry});
  }
  return others;
}

HookFolder hook_folder(const AttemptDir& dir, int node) {
  const std::string boot_id = platform::read_input("/proc/sys/kernel/random/boot_id", 256).value_or("machine");
  return {dir.imports() / trimmed(boot_id) / ("node-" + std::to_string(node))};
}

void install_hook(Launch& launch, const HookFolder& hook) {
  for (const char* name : {"PYTHONPATH", "PATH", "LD_LIBRARY_PATH"}) {
    const auto found = launch.variables.find(name);
    if (found == launch.variables.end() || launch.origin.tree.empty()) continue;
    found->second = platform::redirected(found->second, launch.origin, launch.checkout);
  }
  try {
    write_hook(launch, hook);
  } catch (const std::exception& error) {
    std::cerr << "ci-agent: " << error.what() << '\n';
    return;
  }
  std::string& path = launch.variables["PYTHONPATH"];
  path = hook.package().string() + (path.empty() ? "" : ":") + path;
}

}  // namespace meshci::agent
