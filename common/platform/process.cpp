#include "common/platform/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

namespace meshci::platform {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

class SpawnOptions {
 public:
  explicit SpawnOptions(const Command& command) {
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_init(&actions);
    redirect(command.input, STDIN_FILENO);
    redirect(command.output, STDOUT_FILENO);
    redirect(command.errors, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (!command.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  SpawnOptions(const SpawnOptions&) = delete;
  SpawnOptions& operator=(const SpawnOptions&) = delete;
  ~SpawnOptions() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawnattr_t attributes{};
  posix_spawn_file_actions_t actions{};

 private:
  void redirect(int from, int to) {
    if (from < 0) {
      posix_spawn_file_actions_addopen(&actions, to, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, from, to);
    }
  }
};

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<ExitStatus> wait_until(pid_t pid, Clock::time_point deadline) {
  for (int status = 0; Clock::now() < deadline; std::this_thread::sleep_for(1ms)) {
    if (::waitpid(pid, &status, WNOHANG) == pid) return from_wait_status(status);
  }
  return std::nullopt;
}

}  // namespace

pid_t spawn(const Command& command) {
  std::vector<std::string> arguments = command.argv;
  std::vector<std::string> assignments;
  for (const auto& [name, value] : command.variables ? *command.variables : own_variables()) {
    assignments.push_back(std::string(name).append("=").append(value));
  }
  const SpawnOptions options(command);
  pid_t pid = 0;
  errno = posix_spawnp(&pid, arguments.at(0).c_str(), &options.actions, &options.attributes,
                       null_terminated(arguments).data(), null_terminated(assignments).data());
  if (errno != 0) {
    throw_errno("start " + arguments[0] + (command.directory.empty() ? "" : " in " + command.directory.string()));
  }
  return pid;
}

ExitStatus from_wait_status(int status) {
  return WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)} : ExitStatus{.code = WEXITSTATUS(status)};
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("make a pipe");
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::optional<std::string> output_of(const std::vector<std::string>& argv, std::chrono::milliseconds limit) {
  Captured done = capture({.argv = argv}, std::chrono::ceil<std::chrono::seconds>(limit));
  return done.ok() ? std::optional(std::move(done.output)) : std::nullopt;
}

Captured capture(Command command, std::chrono::seconds limit) {
  // Files and not pipes, so that neither a full one nor a grandchild that keeps one open can hold this up.
  const Descriptor output(::memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors(::memfd_create("errors", MFD_CLOEXEC));
  if (!output || !errors) throw_errno("make a file in memory");
  command.output = output.get();
  command.errors = errors.get();
  pid_t pid = 0;
  try {
    pid = spawn(command);
  } catch (const EnvironmentError& error) {
    return {.errors = error.what()};
  }
  const auto status = wait_until(pid, Clock::now() + limit);
  if (!status) {
    ::kill(-pid, SIGKILL);
    wait_until(pid, Clock::now() + 1s);  // A process stuck in a driver, as nvidia-smi can be, never dies.
    return {.errors = command.argv[0] + " gave no answer in " + to_short_text(limit)};
  }
  const auto contents = [](const Descriptor& file) {
    std::string bytes(std::max<off_t>(::lseek(file.get(), 0, SEEK_END), 0), '\0');
    bytes.resize(std::max<ssize_t>(::pread(file.get(), bytes.data(), bytes.size(), 0), 0));
    return bytes;
  };
  return {status, contents(output), contents(errors)};
}

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

}  // namespace meshci::platform
