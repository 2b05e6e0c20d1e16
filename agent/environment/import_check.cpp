#include "agent/environment/import_check.h"

#include <algorithm>

#include "agent/system/file_access.h"
#include "agent/system/tool.h"
#include "agent/system/variables.h"
#include "common/core/text.h"
#include "common/platform/import_guard.h"

namespace meshci::agent {
namespace {

constexpr std::chrono::seconds kTimeoutBeforeStart{60};
constexpr const char* kKeepTheGuard =
    "Add to PYTHONPATH, as in PYTHONPATH=src:$PYTHONPATH, and start Python without -I, -E or -S. meshci then gives it "
    "the commit's own files.";

platform::Path guard_in(const AttemptDir& dir) { return dir.imports() / "sitecustomize.py"; }

bool has_guard(const PythonCall& call, const AttemptDir& dir) {
  const std::string path = value_of(call.variables, "PYTHONPATH").value_or("");
  return parse_python_arguments(call.arguments).flags.find_first_of("EIS") == std::string::npos &&
         std::ranges::count(split(path, ':'), dir.imports().string()) > 0;
}

// Runs the guard as a script. Its arguments are the call's own script and the folder that Python would search first.
std::vector<std::string> question_for(const PythonCall& call, const AttemptDir& dir) {
  const PythonArguments parsed = parse_python_arguments(call.arguments);
  std::vector<std::string> words = {call.program, "-B" + parsed.flags, guard_in(dir), parsed.script};
  if (parsed.flags.find_first_of("IP") != std::string::npos) return words;
  const bool is_launcher = parsed.script.ends_with("torchrun") || parsed.module.starts_with("torch.distributed.");
  words.push_back(is_launcher ? first_folder(call) : (call.directory / parsed.script).parent_path());
  return words;
}

struct Answer {
  bool is_given = false;
  std::optional<AgentFailed> foreign_import;
  std::string error;  // Python's last line, if it ended without an answer.
};

Answer ask(const PythonCall& call, const AttemptDir& dir, std::chrono::seconds limit, const std::stop_token& stop) {
  const ToolResult result = Tool().run(
      {.argv = question_for(call, dir), .variables = call.variables, .directory = call.directory}, limit, stop);
  // The answer stands between two NULs, because warnings go to the same output.
  const std::vector<std::string_view> parts = split(result.output, '\0');
  if (parts.size() < 2) {
    if (result.kind == ToolResult::Kind::hung) return {};
    const std::vector<std::string_view> lines = split(trimmed(result.output), '\n');
    return {.error = lines.empty() ? "it printed nothing" : std::string(lines.back().substr(0, 200))};
  }
  if (parts[1].empty()) return {.is_given = true};
  return {
      .is_given = true,
      .foreign_import = AgentFailed{
          "the job's Python would use " + std::string(parts[1]) + ", which is not this commit's code",
          std::string(kKeepTheGuard) + " Or run it in an environment that has no editable install of the project."}};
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

ImportCheck::ImportCheck(AttemptDir dir) : dir_(std::move(dir)), is_enabled_(platform::is_present(guard_in(dir_))) {}

bool ImportCheck::is_new_and_unguarded(const PythonCall& call) {
  return is_enabled_ && !has_guard(call, dir_) && asked_.emplace(question_for(call, dir_), call.variables).second;
}

std::optional<AgentFailed> ImportCheck::check_named(const std::vector<PythonCall>& calls) {
  for (const PythonCall& call : calls) {
    if (!is_new_and_unguarded(call)) continue;
    if (auto foreign = ask(call, dir_, kTimeoutBeforeStart, {}).foreign_import) return foreign;
  }
  return std::nullopt;
}

std::optional<AgentFailed> ImportCheck::check_running(const PythonCall& call, const std::stop_token& stop) const {
  const Answer answer = ask(call, dir_, kLongestImportCheck, stop);
  if (answer.is_given) return answer.foreign_import;
  // A tool's temporary environment, such as the one in which pip builds a package, may be gone by now.
  if (!platform::is_present(call.program) || !platform::is_present(call.directory)) return std::nullopt;
  return answer.error.empty() ? unchecked_imports(call) : unchecked_imports(call, answer.error);
}

AgentFailed unchecked_imports(const PythonCall& call, const std::string& why) {
  return {"meshci could not check that the job's " + call.program.filename().string() +
              " imports this commit's code: " + why,
          kKeepTheGuard};
}

}  // namespace meshci::agent
