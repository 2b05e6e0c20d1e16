#include "agent/system/job_processes.h"

#include <dirent.h>

#include <algorithm>
#include <memory>

#include "agent/system/tool.h"
#include "common/core/text.h"
#include "common/platform/files.h"

namespace meshci::agent {
namespace {

// A process is ignored after this many scans have found it outside the job. One is not enough, since a process whose
// parent exits during a scan seems to have no parent.
constexpr int kScansToIgnore = 2;

std::vector<pid_t> all_pids() {
  std::vector<pid_t> pids;
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> folder(::opendir("/proc"), close);
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    if (const auto pid = parse_number<pid_t>(entry->d_name)) pids.push_back(*pid);
  }
  return pids;
}

// Between fork and exec a child has this program's name.
bool is_own_tool(const Process& process) {
  return process.parent == ::getpid() && (process.name == "ci-agent" || is_tool(process.pid));
}

}  // namespace

std::string read_proc(pid_t pid, const char* entry) {
  return platform::read_input(proc_of(pid) / entry, 1 << 20).value_or("");
}

Variables variables_of(pid_t pid) {
  const std::string text = read_proc(pid, "environ");
  Variables variables;
  for (std::string_view entry : split(text, '\0')) {
    const std::string_view name = take_until(entry, '=');
    variables.emplace(name, entry);
  }
  return variables;
}

// This goes by the executable and not by the process's name, since PyTorch renames the main thread.
bool is_python(pid_t pid) {
  std::error_code ignored;
  const auto program = std::filesystem::read_symlink(proc_of(pid) / "exe", ignored);
  return program.filename().string().starts_with("python");
}

std::optional<Process> read_process(pid_t pid) {
  // The process's name is in brackets, and may itself contain spaces and brackets.
  const std::string text = read_proc(pid, "stat");
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(") ");
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  const std::vector<std::string_view> fields = split(trimmed(std::string_view(text).substr(close + 2)), ' ');
  if (fields.size() < 22) return std::nullopt;
  // Fields are numbered as in proc(5).
  const auto field = [&](int number) {
    return static_cast<double>(parse_number<std::int64_t>(fields[number - 3]).value_or(0));
  };
  return Process{.pid = pid,
                 .parent = static_cast<pid_t>(field(4)),
                 .name = text.substr(open + 1, close - open - 1),
                 .state = text[close + 2],
                 .cpu_s = (field(14) + field(15) + field(16) + field(17)) / static_cast<double>(::sysconf(_SC_CLK_TCK)),
                 .resident_gib = field(24) * ::getpagesize() / (1 << 30)};
}

std::vector<Process> subtree_of(pid_t root, const std::vector<Process>& processes) {
  std::vector<Process> found;
  std::multimap<pid_t, const Process*> children;
  for (const Process& process : processes) {
    if (process.pid == root) {
      found.push_back(process);
    } else {
      children.emplace(process.parent, &process);
    }
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    const auto [first, last] = children.equal_range(found[next].pid);
    for (auto child = first; child != last; ++child) found.push_back(*child->second);
  }
  return found;
}

std::vector<Process> JobProcesses::scan() {
  std::map<pid_t, int> times_outside;
  std::vector<Process> candidates;
  for (const pid_t pid : all_pids()) {
    const auto known = times_outside_.find(pid);
    const int times = known == times_outside_.end() ? 0 : known->second;
    times_outside.emplace_hint(times_outside.end(), pid, std::min(times + 1, kScansToIgnore));
    if (times >= kScansToIgnore) continue;
    if (auto process = read_process(pid); process && !is_own_tool(*process)) candidates.push_back(std::move(*process));
  }
  std::vector<Process> members = subtree_of(::getpid(), candidates);
  for (const Process& member : members) times_outside.erase(member.pid);
  times_outside_ = std::move(times_outside);
  if (!members.empty()) members.erase(members.begin());
  return members;
}

}  // namespace meshci::agent
