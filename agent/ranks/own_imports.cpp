#include "agent/ranks/own_imports.h"

#include <algorithm>
#include <set>

#include "agent/tool.h"
#include "agent/words.h"
#include "common/platform/origin.h"

namespace meshci::agent {
namespace {

constexpr std::chrono::seconds kImportCheckPatience{60};

platform::Path guard_in(const AttemptDir& dir) { return dir.imports() / "sitecustomize.py"; }

bool has_guard(const PythonCall& call, const AttemptDir& dir) {
  const auto path = call.variables.find("PYTHONPATH");
  return parse_python_arguments(call.arguments).flags.find_first_of("EIS") == std::string::npos &&
         path != call.variables.end() && std::ranges::count(split(path->second, ':'), dir.imports().string()) > 0;
}

// The guard as a script, given the call's own script and the folder that Python would put first.
std::vector<std::string> question_for(const PythonCall& call, const AttemptDir& dir) {
  const PythonArguments parsed = parse_python_arguments(call.arguments);
  std::vector<std::string> words = {call.program, "-B" + parsed.flags, guard_in(dir), parsed.script};
  if (parsed.flags.find_first_of("IP") != std::string::npos) return words;
  const bool is_launcher = parsed.script.ends_with("torchrun") || parsed.module.starts_with("torch.distributed.");
  words.push_back(is_launcher ? first_folder(call) : (call.directory / parsed.script).parent_path());
  return words;
}

}  // namespace

void guard_imports(Launch& launch, const AttemptDir& dir) {
  if (launch.origin.tree.empty()) return;
  for (const char* name : {"PYTHONPATH", "PATH", "LD_LIBRARY_PATH"}) {
    const auto found = launch.variables.find(name);
    if (found == launch.variables.end()) continue;
    found->second = platform::redirected(found->second, launch.origin, launch.checkout);
  }
  std::string& path = launch.variables["PYTHONPATH"];
  path = dir.imports().string() + (path.empty() ? "" : ":") + path;
}

std::optional<AgentFailed> find_foreign_import(const std::vector<PythonCall>& calls, const AttemptDir& dir,
                                               const std::stop_token& stop) {
  if (std::error_code ignored; !exists(guard_in(dir), ignored)) return std::nullopt;
  std::set<std::pair<std::vector<std::string>, Variables>> asked;
  for (const PythonCall& call : calls) {
    const std::vector<std::string> question = question_for(call, dir);
    if (has_guard(call, dir) || !asked.emplace(question, call.variables).second) continue;
    const ToolResult result = Tool().run_command(
        {.argv = question, .variables = call.variables, .directory = call.directory}, kImportCheckPatience, stop);
    // Warnings share the output, hence the NULs. A Python that cannot answer does not get far in the job either.
    const std::vector<std::string_view> parts = split(result.output, '\0');
    if (parts.size() < 2 || parts[1].empty()) continue;
    return AgentFailed{
        "the job's Python would use " + std::string(parts[1]) + ", which is not this commit's code",
        "Add to PYTHONPATH, as in PYTHONPATH=src:$PYTHONPATH, and start Python without -I, -E or -S. meshci then gives "
        "it the commit's own files. Or run it in an environment that has no editable install of the project."};
  }
  return std::nullopt;
}

}  // namespace meshci::agent
