#include "agent/system/tool.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostOutput = 256 << 10;

// Each tool is the leader of its own session, which is how its descendants are recognised.
struct Sessions {
  std::mutex mutex;
  std::set<pid_t> leaders;
};

// This is never destroyed, since threads outlive main.
Sessions& sessions() {
  static auto* const all = new Sessions;
  return *all;
}

void set_running(pid_t leader, bool running) {
  const std::lock_guard lock(sessions().mutex);
  if (running) {
    sessions().leaders.insert(leader);
  } else {
    sessions().leaders.erase(leader);
  }
}

// Returns whether it read anything. At the end of the output it closes the pipe.
bool read_some(platform::Descriptor& pipe, std::string& output, std::chrono::milliseconds limit) {
  pollfd wanted{.fd = pipe.get(), .events = POLLIN};
  if (::poll(&wanted, 1, static_cast<int>(limit.count())) <= 0) return false;
  std::array<char, 4096> buffer{};
  const ssize_t got = ::read(pipe.get(), buffer.data(), buffer.size());
  if (got == 0) pipe = {};
  if (got <= 0 || output.size() >= kMostOutput) return false;
  output.append(buffer.data(), got);
  return true;
}

}  // namespace

std::string ToolResult::first_line() const {
  const std::size_t start = std::min(output.find_first_not_of(" \t\r\n"), output.size());
  return output.substr(start, std::min<std::size_t>(output.find_first_of("\r\n", start) - start, 200));
}

ToolResult Tool::run(platform::Command command, std::chrono::milliseconds limit, const std::stop_token& stop) {
  ToolResult result{.kind = ToolResult::Kind::hung};
  if (pid_ != 0 && !reap(result.status)) return result;
  platform::Pipe pipe = platform::make_pipe();
  command.output = command.errors = pipe.write_end.get();
  try {
    pid_ = platform::spawn(command);
  } catch (const EnvironmentError&) {
    return {};
  }
  set_running(pid_, true);
  pipe.write_end = {};
  for (const auto deadline = Clock::now() + limit; Clock::now() < deadline && !stop.stop_requested();) {
    if (read_some(pipe.read_end, result.output, pipe.read_end ? 100ms : 5ms) || !reap(result.status)) continue;
    while (read_some(pipe.read_end, result.output, 0ms)) {
    }
    result.kind = ToolResult::Kind::ended;
    return result;
  }
  ::kill(-pid_, SIGKILL);
  for (int tries = 0; tries < 200 && !reap(result.status); ++tries) std::this_thread::sleep_for(5ms);
  return result;
}

bool Tool::reap(ExitStatus& status) {
  int raw = 0;
  const pid_t found = ::waitpid(pid_, &raw, WNOHANG);
  if (found == 0) return false;
  status = found == pid_ ? platform::from_wait_status(raw) : ExitStatus{.code = 1};
  set_running(pid_, false);
  pid_ = 0;
  return true;
}

bool is_tool(pid_t pid) {
  const pid_t session = ::getsid(pid);
  const std::lock_guard lock(sessions().mutex);
  return sessions().leaders.contains(session);
}

}  // namespace meshci::agent
