#include "agent/observation/python_stack.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include "agent/system/background.h"
#include "agent/system/file_access.h"
#include "agent/system/job_processes.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

constexpr std::size_t kMostFrames = 40;
constexpr std::size_t kLongestFrame = 200;
constexpr std::size_t kLongestDump = 4 << 20;
constexpr std::string_view kStackRequest = "?";
constexpr std::chrono::milliseconds kStackLookPause{100};
constexpr int kMostStackLooks = 200;  // The driver waits a minute for a node's whole answer.
// The package's thread wakes each second. If it has slept three times as long and not answered, the GIL is held.
constexpr int kLooksUntilGilIsHeld = 30;

void append_code_point(std::string& text, std::uint32_t code) {
  const int tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
  for (int left = tail - 1; left >= 0; --left) text += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3FU));
}

// faulthandler writes what is not ASCII as \xe9, \u4e2d or \U0001f600. Controls and surrogates stay that way.
std::string without_escapes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t digits = text.starts_with("\\x")   ? 2
                               : text.starts_with("\\u") ? 4
                               : text.starts_with("\\U") ? 8
                                                         : 0;
    const std::uint32_t code = digits == 0 ? 0 : parse_number<std::uint32_t>(text.substr(2, digits), 16).value_or(0);
    if (text.size() >= 2 + digits && code >= 0xA0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF)) {
      append_code_point(plain, code);
      text.remove_prefix(2 + digits);
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

// The file system is not asked, since it may be what hangs.
std::string_view short_file_name(std::string_view file, const std::vector<std::string>& trees) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (has(file, folder)) return file.substr(file.rfind(folder) + folder.size());
  }
  for (const std::string& tree : trees) {
    if (file.starts_with(tree + '/')) return file.substr(tree.size() + 1);
  }
  if (has(file, "/python3.")) return file.substr(file.find('/', file.rfind("/python3.") + 1) + 1);
  // Triage knows PyTorch's frames by this folder, also where it was built in place.
  return has(file, "/torch/") ? file.substr(file.find("/torch/") + 1) : file;
}

// The line is: File "/a/train.py", line 40 in barrier
std::string frame_of(std::string_view line, const std::vector<std::string>& trees) {
  constexpr std::string_view kAfterFile = "\", line ";
  take_until(line, '"');
  const std::size_t end = line.rfind(kAfterFile);
  if (end == std::string_view::npos) return "";
  std::string_view rest = line.substr(end + kAfterFile.size());
  const std::string_view number = take_until(rest, ' ');
  take_until(rest, ' ');
  const std::string place = std::string(short_file_name(line.substr(0, end), trees)) + ':' + std::string(number);
  return (std::string(rest) + " (" + place + ')').substr(0, kLongestFrame);
}

// The file has no name any more, so it is reached through the process's descriptor. That takes no right to trace.
// The path is empty if the process has no such file.
platform::Path stack_file_of(pid_t pid) {
  for (const platform::Path& descriptor : platform::entries_of(proc_of(pid) / "fd")) {
    std::error_code ignored;
    const std::string name = std::filesystem::read_symlink(descriptor, ignored).filename();
    if (name.starts_with("meshci-stack-") && name.ends_with(" (deleted)")) return descriptor;
  }
  return {};
}

std::optional<Process> package_thread_of(pid_t pid) {
  for (const platform::Path& task : platform::entries_of(proc_of(pid) / "task")) {
    auto thread = read_process(parse_number<pid_t>(task.filename().string()).value_or(0));
    if (thread && thread->name == "meshci-watcher") return thread;
  }
  return std::nullopt;
}

// One process that has been asked for its stack.
class StackRequest {
 public:
  explicit StackRequest(RankState& state) : state_(&state), file_(stack_file_of(state.pid)) {
    const platform::Descriptor file(::open(file_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC | O_NONBLOCK));
    if (!file) {
      state.no_stack = "meshci's package is not running in it";
    } else if (state.doing == Doing::suspended) {
      state.no_stack = "it is suspended";
    } else if (!platform::write_at(file, 0, kStackRequest)) {
      state.no_stack = "its /dev/shm is full";
    }
  }

  bool is_open() const { return state_->stack.empty() && state_->no_stack.empty(); }

  void look(const std::vector<std::string>& trees) {
    const auto thread = package_thread_of(state_->pid);
    const std::string dump = head_of(file_, kLongestDump);
    if (!dump.starts_with(kStackRequest)) return give_up();
    // A thread that is not asleep may be writing, or may only be short of CPU time.
    if (!thread || thread->state != 'S') return;
    if (dump == kStackRequest) {
      if (++looks_asleep_ == kLooksUntilGilIsHeld) ::syscall(SYS_tgkill, state_->pid, thread->pid, SIGURG);
      if (looks_asleep_ == 2 * kLooksUntilGilIsHeld) give_up();
    } else if (dump == std::exchange(last_dump_, dump)) {
      state_->stack = main_frames(dump, trees);
      if (state_->stack.empty()) state_->no_stack = "its main thread is not in Python code, or it has over 100 threads";
    }
  }

  void give_up() { state_->no_stack = "it did not answer"; }

 private:
  RankState* state_;
  platform::Path file_;
  std::string last_dump_;
  int looks_asleep_ = 0;
};

}  // namespace

std::vector<std::string> main_frames(std::string_view dump, const std::vector<std::string>& trees) {
  std::vector<std::string> frames;
  for (const std::string_view line : split(dump, '\n')) {
    // The main thread comes last. A line of three dots stands for the threads after the hundredth.
    if (!line.empty() && !line.starts_with(' ')) frames.clear();
    if (!line.starts_with("  File \"") || frames.size() == kMostFrames) continue;
    if (std::string frame = frame_of(without_escapes(line), trees); !frame.empty()) frames.push_back(std::move(frame));
  }
  return frames;
}

void add_python_stacks(std::vector<RankState>& states, const std::vector<std::string>& trees,
                       const std::stop_token& stop) {
  std::vector<StackRequest> requests;
  for (RankState& state : states) {
    if (is_python(state.pid)) requests.emplace_back(state);
  }
  for (int looks = 0; looks < kMostStackLooks; ++looks) {
    std::erase_if(requests, [](const StackRequest& request) { return !request.is_open(); });
    if (requests.empty() || !pause_for(kStackLookPause, stop)) return;
    for (StackRequest& request : requests) request.look(trees);
  }
  for (StackRequest& request : requests) {
    if (request.is_open()) request.give_up();
  }
}

}  // namespace meshci::agent
