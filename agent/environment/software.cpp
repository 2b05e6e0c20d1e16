#include "agent/environment/software.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "agent/hook/code_recorder.h"

namespace meshci::agent {
namespace {

constexpr std::size_t kMostPythonsRead = 8;
constexpr std::size_t kMostFolders = 200;

struct Installation {
  Interpreter interpreter;
  Packages packages;
  Variables variables;
};

Installation installation_of(const JobPython& python, const platform::Path& checkout, const HookFolder& hook) {
  Installation found{.interpreter = python.interpreter, .variables = python.call.variables};
  std::vector<platform::Path>& folders = found.interpreter.search_path;
  folders.resize(std::min(folders.size(), kMostFolders));
  if (parse_python_arguments(python.call.arguments).flags.find_first_of("IP") == std::string::npos)
    folders.insert(folders.begin(), first_folder(python.call));
  for (platform::Path& folder : folders) folder = python.call.directory / folder;
  note_own_listing(hook, checkout, folders);
  found.packages = packages_in(folders, checkout);
  return found;
}

// A script may fetch its data or upload its results with another Python. The last one with PyTorch is the one that
// trained. Without one, it is the last that no other Python started.
std::optional<Installation> choose_python(const std::vector<JobPython>& pythons, const platform::Path& checkout,
                                          const HookFolder& hook) {
  std::optional<Installation> last;
  std::set<std::pair<platform::Path, bool>> read;
  for (const JobPython& python : std::views::reverse(pythons)) {
    if (!read.emplace(python.call.program, python.is_child).second) continue;
    if (read.size() > kMostPythonsRead) break;
    // What a removed environment held is unknown, not nothing.
    if (!platform::is_present(python.call.program)) continue;
    Installation found = installation_of(python, checkout, hook);
    if (found.packages.contains("torch")) return found;
    if (!last && !python.is_child) last = std::move(found);
  }
  return last;
}

}  // namespace

Environment find_software(const platform::Command& command, const std::vector<JobPython>& pythons,
                          const HookFolder& hook) {
  const auto chosen = choose_python(pythons, command.directory, hook);
  if (!chosen && !pythons.empty()) return {};
  const Installation python = chosen.value_or(Installation{.variables = command.variables.value_or(Variables{})});
  const auto [cuda, nccl] = cuda_versions(python.interpreter, python.packages, python.variables);
  Environment found{
      .packages = python.packages,
      .versions = {{"python", plain_version(python.interpreter.version)}, {"cuda", cuda}, {"nccl", nccl}}};
  std::erase_if(found.versions, [](const auto& entry) { return entry.second.empty(); });
  return found;
}

}  // namespace meshci::agent
