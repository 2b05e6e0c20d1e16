#include "agent/environment/interpreter.h"

#include <algorithm>
#include <array>

namespace meshci::agent {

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

platform::Path first_folder(const PythonCall& call) {
  const auto script = std::ranges::find_if(call.arguments, [](const auto& word) { return word.ends_with(".py"); });
  return script == call.arguments.end() ? call.directory : (call.directory / *script).parent_path();
}

bool is_installer(const PythonCall& call) {
  constexpr std::array<std::string_view, 10> kTools = {"pip",   "venv", "virtualenv", "ensurepip", "conda",
                                                       "mamba", "uv",   "poetry",     "pipx",      "pipenv"};
  const PythonArguments parsed = parse_python_arguments(call.arguments);
  const std::string name = parsed.module + platform::Path(parsed.script).filename().string();
  return std::ranges::count(kTools, name.substr(0, name.find_last_not_of("0123456789.") + 1)) != 0;
}

}  // namespace meshci::agent
