#include "agent/environment/seen_pythons.h"

#include <algorithm>
#include <utility>

#include "agent/environment/shell_text.h"
#include "agent/observation/examine.h"
#include "agent/system/job_processes.h"
#include "common/core/text.h"
#include "common/platform/files.h"

namespace meshci::agent {
namespace {

using platform::Path;

constexpr std::size_t kMostProcesses = 32;
constexpr std::size_t kMostThreads = 8;
constexpr std::size_t kMostSeen = 8;

// Lists parents first. JobProcesses reads all of /proc, which costs too much to do a hundred times a second.
std::vector<pid_t> nearest_descendants(pid_t root) {
  std::vector<pid_t> pids = {root};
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
  ShellState shell{.variables = variables_of(pid)};
  if (words.empty() || shell.variables.empty()) return std::nullopt;
  std::error_code error;
  const Path directory = std::filesystem::read_symlink(proc_of(pid) / "cwd", error);
  shell.variables["PWD"] = directory;
  const Path program = shell.find_program(std::string(words[0]));
  // The two differ if the process has rewritten its title, or runs in a container of its own.
  if (error || !std::filesystem::equivalent(program, proc_of(pid) / "exe", error)) return std::nullopt;
  return PythonCall{program, {words.begin() + 1, words.end()}, std::move(shell.variables), directory};
}

}  // namespace

void SeenPythons::scan() {
  const auto now = Clock::now();
  for (const pid_t pid : nearest_descendants(rank_)) {
    auto call = is_python(pid) ? call_of(pid) : std::nullopt;
    if (!call || is_installer(*call)) continue;
    const auto known = std::ranges::find_if(seen_, [&](const Seen& one) { return one.call.program == call->program; });
    if (known != seen_.end()) {
      *known = {std::move(*call), known->first, now};
    } else if (seen_.size() < kMostSeen) {
      seen_.push_back({std::move(*call), now, now});
    }
  }
}

std::vector<PythonCall> SeenPythons::calls() const {
  std::vector<Seen> sorted = seen_;
  std::ranges::sort(sorted, {}, [](const Seen& one) { return std::pair(one.first - one.last, one.call.program); });
  std::vector<PythonCall> calls;
  calls.reserve(sorted.size());
  for (Seen& one : sorted) calls.push_back(std::move(one.call));
  return calls;
}

}  // namespace meshci::agent
