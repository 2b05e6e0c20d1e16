#include <unistd.h>

#include "agent/environment/shell_text.h"
#include "agent/system/variables.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

using platform::Path;

constexpr std::size_t kMostWords = 200;

}  // namespace

std::string ShellState::value(const std::string& name) const {
  if (const auto index = parse_number<std::size_t>(name)) return *index < arguments.size() ? arguments[*index] : "";
  if (name.find_first_of("@*#?$!") != std::string::npos) return {kUnknown};
  return value_of(variables, name).value_or("");
}

Path ShellState::path_to(const std::string& path) const {
  if (path.starts_with(kUnknown)) return path;
  const Path joined = Path(value("PWD")) / path;
  if (!is_known(joined.native())) return std::string{kUnknown};
  const Path normal = joined.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

Path ShellState::find_program(const std::string& name) const {
  if (!is_known(name)) return std::string{kUnknown};
  const std::string folders = name.find('/') == std::string::npos ? value("PATH") : ".";
  for (const std::string_view folder : split(folders, ':')) {
    Path program = path_to(Path(folder) / name);
    std::error_code ignored;
    if (!is_known(program.native())) return program;
    if (::access(program.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(program, ignored)) return program;
  }
  return {};
}

Variables ShellState::exported() const {
  Variables result = variables;
  for (const std::string& name : unexported) result.erase(name);
  return result;
}

Words ShellState::expand_all(const Words& words) const {
  Words result;
  for (const std::string& word : words) {
    if (result.size() > kMostWords) break;
    if (word == "\"$@\"" || word == "$@" || word == "\"${@}\"") {
      if (!arguments.empty()) result.insert(result.end(), arguments.begin() + 1, arguments.end());
    } else {
      for (std::string& part : expand(word, expansions())) result.push_back(std::move(part));
    }
  }
  return result;
}

std::string ShellState::expand_one(const std::string& word) const { return expand_whole(word, expansions()); }

Expansions ShellState::expansions() const {
  return {[this](const std::string& name) { return value(name); },
          [this](std::string_view text) { return output_of(text); }};
}

// Evaluates $(...), but only for the commands with which a script finds its own folder or a program.
std::string ShellState::output_of(std::string_view text) const {
  Path folder = path_to(".");
  std::string output;
  for (const Words& command : commands_in(text)) {
    const Words words = expand_all(command);
    if (words.empty() || !is_known(words.back())) return {kUnknown};
    if (words[0] == "cd") {
      folder = path_to(words.back());
    } else if (words[0] == "pwd") {
      output = folder;
    } else if (words[0] == "dirname") {
      output = Path(words.back()).has_parent_path() ? Path(words.back()).parent_path() : ".";
    } else if (words[0] == "realpath" || words[0] == "readlink") {
      std::error_code ignored;
      output = std::filesystem::weakly_canonical(path_to(words.back()), ignored);
    } else if (words[0] == "which" || words[0] == "command") {
      output = find_program(words.back());
    } else {
      return {kUnknown};
    }
  }
  return output;
}

}  // namespace meshci::agent
