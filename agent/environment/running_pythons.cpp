#include "agent/environment/running_pythons.h"

#include <algorithm>
#include <utility>

#include "agent/system/job_processes.h"
#include "agent/system/variables.h"
#include "common/core/text.h"
#include "common/platform/files.h"

namespace meshci::agent {
namespace {

using platform::Path;

constexpr std::size_t kMostProcesses = 64;
constexpr std::size_t kMostThreads = 8;

// Lists parents first. JobProcesses reads all of /proc, which costs too much to do a hundred times a second.
std::vector<pid_t> nearest_descendants(std::vector<pid_t> pids) {
  for (std::size_t next = 0; next < pids.size(); ++next) {
    std::vector<Path> threads = platform::entries_of(proc_of(pids[next]) / "task");
    threads.resize(std::min(threads.size(), kMostThreads));
    for (const Path& thread : threads) {
      const std::string children = platform::read_input(thread / "children", 64 << 10).value_or("");
      for (const std::string& word : words_in(children)) {
        if (const auto child = parse_number<pid_t>(word); child && pids.size() < kMostProcesses) pids.push_back(*child);
      }
    }
  }
  return pids;
}

// /proc's `exe` link leads out of a virtual environment, so the program is looked up from argv[0], as Python does.
std::optional<PythonCall> call_of(pid_t pid) {
  const std::string command_line = read_proc(pid, "cmdline");
  const std::vector<std::string_view> words = split(command_line, '\0');
  Variables variables = variables_of(pid);
  std::error_code error;
  const Path directory = std::filesystem::read_symlink(proc_of(pid) / "cwd", error);
  // A process shows no variables in the middle of an exec, or as it exits.
  if (words.empty() || variables.empty() || error) return std::nullopt;
  const std::string folders =
      has(words[0], "/") ? "." : value_of(variables, "PATH").value_or("/usr/local/bin:/usr/bin");
  for (const std::string_view folder : split(folders, ':')) {
    const Path program = (directory / folder / words[0]).lexically_normal();
    // None is the same if the process has rewritten its title, or runs in a container of its own.
    if (std::filesystem::equivalent(program, proc_of(pid) / "exe", error))
      return PythonCall{program, {words.begin() + 1, words.end()}, std::move(variables), directory};
  }
  return std::nullopt;
}

}  // namespace

std::vector<PythonCall> running_pythons(const std::vector<pid_t>& ranks) {
  std::vector<PythonCall> calls;
  for (const pid_t pid : nearest_descendants(ranks)) {
    auto call = is_python(pid) ? call_of(pid) : std::nullopt;
    if (call && !is_installer(*call)) calls.push_back(std::move(*call));
  }
  return calls;
}

}  // namespace meshci::agent
