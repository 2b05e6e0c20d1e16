#include "agent/environment/interpreter.h"

#include <algorithm>
#include <array>

#include "agent/system/tool.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

using platform::Path;

constexpr std::chrono::seconds kInterpreterTimeout{20};
constexpr std::size_t kMostFolders = 200;

// A .pth file or a sitecustomize may import anything, even torch. So Python starts without `site`, and this then runs
// `site` with only those .pth lines that add a folder. NULs separate the answer from any warnings.
constexpr const char* kQuestion = R"(
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import os, site
vars(site)["exec"] = lambda line, *_: "addsitedir" in line and eval(compile(line, "", "exec"), {})
site.execsitecustomize = site.execusercustomize = lambda: None
if "S" not in sys.argv[1]:
    site.main()
answer = "\0".join(["", sys.version.split()[0], sys.executable, sys.prefix] + sys.path + [""])
getattr(sys.stdout, "buffer", sys.stdout).write(getattr(os, "fsencode", str)(answer))
)";

}  // namespace

bool is_python_name(std::string_view name) {
  return name.starts_with("python") && name.find_first_not_of("0123456789.dmt", 6) == std::string_view::npos;
}

PythonArguments parse_python_arguments(const std::vector<std::string>& arguments) {
  PythonArguments parsed;
  for (auto word = arguments.begin(); word != arguments.end() && *word != "-"; ++word) {
    if (!word->starts_with('-')) {
      parsed.script = *word;
      break;
    }
    if (word->starts_with("--")) continue;
    const std::size_t valued = word->find_first_of("cmWX");
    for (const char letter : word->substr(0, valued)) {
      if (std::string_view("EIPSs").find(letter) != std::string_view::npos) parsed.flags += letter;
    }
    if (valued == std::string::npos) continue;
    const char option = (*word)[valued];
    std::string value = word->substr(valued + 1);
    if (value.empty() && word + 1 != arguments.end()) value = *++word;
    if (option == 'm') parsed.module = value;
    if (option == 'm' || option == 'c') break;
  }
  return parsed;
}

Path first_folder(const PythonCall& call) {
  const auto script = std::ranges::find_if(call.arguments, [](const auto& word) { return word.ends_with(".py"); });
  return script == call.arguments.end() ? call.directory : (call.directory / *script).parent_path();
}

bool is_installer(const PythonCall& call) {
  constexpr std::array<std::string_view, 10> kTools = {"pip",   "venv", "virtualenv", "ensurepip", "conda",
                                                       "mamba", "uv",   "poetry",     "pipx",      "pipenv"};
  const PythonArguments parsed = parse_python_arguments(call.arguments);
  const std::string name = parsed.module + Path(parsed.script).filename().string();
  return std::ranges::count(kTools, name.substr(0, name.find_last_not_of("0123456789.") + 1)) != 0;
}

std::optional<Interpreter> ask_interpreter(const PythonCall& call, const std::stop_token& stop) {
  const std::string flags = parse_python_arguments(call.arguments).flags;
  const ToolResult result = Tool().run({.argv = {call.program, "-BS" + flags, "-c", kQuestion, flags},
                                        .variables = call.variables,
                                        .directory = call.directory},
                                       kInterpreterTimeout, stop);
  const std::vector<std::string_view> parts = split(result.output, '\0');
  if (!result.ok() || parts.size() < 5) return std::nullopt;
  Interpreter found{.version = std::string(parts[1]), .program = parts[2], .prefix = parts[3]};
  if (flags.find_first_of("IP") == std::string::npos) found.search_path.push_back(first_folder(call));
  for (std::size_t index = 4; index < std::min(parts.size(), kMostFolders); ++index) {
    found.search_path.push_back(call.directory / parts[index]);
  }
  return found;
}

}  // namespace meshci::agent
