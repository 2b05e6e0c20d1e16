#include <map>
#include <set>
#include <sstream>

#include "common/core/text.h"
#include "common/platform/files.h"
#include "common/platform/process.h"

namespace meshci::platform {
namespace {

std::vector<pid_t> all_processes() {
  std::vector<pid_t> pids;
  for (const Path& entry : entries_of("/proc")) {
    if (const auto pid = parse_number<pid_t>(entry.filename().native())) pids.push_back(*pid);
  }
  return pids;
}

// Empty if the process has gone, or is another user's.
std::string read_entry(pid_t pid, const char* name) {
  return read_input(Path("/proc") / std::to_string(pid) / name, 8 << 20).value_or("");
}

struct Status {
  pid_t parent = 0;
  bool dead = false;
};

Status status_of(pid_t pid) {
  // The fields follow the program's name, which is in brackets and may hold anything.
  const std::string text = read_entry(pid, "stat");
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  char state = 'Z';
  Status status;
  fields >> state >> status.parent;
  std::string skipped;
  for (int field = 5; field < 20; ++field) fields >> skipped;
  int threads = 0;
  fields >> threads;
  status.dead = state == 'Z' && threads <= 1;  // A process whose main thread has ended lives on in its others.
  return status;
}

}  // namespace

std::vector<pid_t> descendants_of(pid_t ancestor) {
  std::multimap<pid_t, pid_t> children;
  std::set<pid_t> dead;
  for (const pid_t pid : all_processes()) {
    const Status status = status_of(pid);
    children.emplace(status.parent, pid);
    if (status.dead) dead.insert(pid);
  }
  std::vector<pid_t> found = {ancestor};
  for (std::size_t next = 0; next < found.size(); ++next) {
    // Taking each entry out ends the walk even if a reused pid made the table circular.
    while (const auto child = children.extract(found[next])) found.push_back(child.mapped());
  }
  std::erase_if(found, [&](pid_t pid) { return pid == ancestor || dead.contains(pid); });
  return found;
}

std::vector<pid_t> processes_with_variable(const std::string& name, const std::string& value) {
  const std::string wanted = '\0' + name + "=" + value + '\0';
  std::vector<pid_t> pids = all_processes();
  std::erase_if(pids, [&](pid_t pid) { return !has('\0' + read_entry(pid, "environ"), wanted); });
  return pids;
}

}  // namespace meshci::platform
