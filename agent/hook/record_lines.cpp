#include "agent/hook/record_lines.h"

#include <set>

#include "common/core/text.h"

namespace meshci::agent {
namespace {

constexpr std::size_t kMostPythonsBytes = 16 << 20;

struct PythonLine {
  JobPython python;
  std::string pid;
  std::string parent;
};

PythonLine parse_python_line(std::string_view line) {
  PythonLine parsed;
  auto& [call, interpreter, is_child] = parsed.python;
  for (const std::string& field : fields_of(line)) {
    std::string_view value = field;
    const std::string_view key = take_until(value, '=');
    if (key == "pid") parsed.pid = value;
    if (key == "parent") parsed.parent = value;
    if (key == "version") interpreter.version = value;
    if (key == "program") call.program = value;
    if (key == "prefix") interpreter.prefix = value;
    if (key == "directory") call.directory = value;
    if (key == "argument") call.arguments.emplace_back(value);
    if (key == "folder") interpreter.search_path.emplace_back(value);
    if (key != "variable") continue;
    const std::string_view name = take_until(value, '=');
    call.variables.emplace(name, value);
  }
  return parsed;
}

}  // namespace

std::vector<std::string> fields_of(std::string_view line) {
  std::vector<std::string> fields(1);
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\t') {
      fields.emplace_back();
    } else if (line[at] == '\\' && at + 1 < line.size()) {
      const char escaped = line[++at];
      fields.back() += escaped == 't' ? '\t' : escaped == 'n' ? '\n' : escaped;
    } else {
      fields.back() += line[at];
    }
  }
  return fields;
}

std::string read_record(const platform::Path& file, std::size_t limit) {
  try {
    return platform::read_range(file, 0, limit).value_or("");
  } catch (const EnvironmentError&) {
    return "";
  }
}

std::vector<JobPython> pythons_in(std::string_view text) {
  std::vector<JobPython> pythons;
  std::set<std::string> pids;
  for (const std::string_view line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
    PythonLine parsed = parse_python_line(line);
    if (parsed.python.interpreter.version.empty()) continue;
    parsed.python.is_child = pids.contains(parsed.parent);
    pids.insert(parsed.pid);
    pythons.push_back(std::move(parsed.python));
  }
  return pythons;
}

std::vector<JobPython> hooked_pythons(const HookFolder& hook) {
  return pythons_in(read_record(hook.pythons(), kMostPythonsBytes));
}

}  // namespace meshci::agent
