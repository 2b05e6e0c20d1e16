#include <unistd.h>

#include <filesystem>

#include "agent/observation/examine.h"
#include "agent/system/job_processes.h"
#include "agent/system/tool.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

constexpr std::size_t kMostFrames = 40;
constexpr std::size_t kLongestFrame = 200;
constexpr std::chrono::seconds kStackTimeout{10};

std::string py_spy_in(const std::string& search_path) {
  for (const std::string_view folder : split(search_path, ':')) {
    std::string program = std::string(folder) + "/py-spy";
    if (folder.starts_with('/') && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return "py-spy";
}

}  // namespace

// This goes by the executable and not by the process's name, since PyTorch renames the main thread.
bool is_python(pid_t pid) {
  std::error_code ignored;
  const auto program = std::filesystem::read_symlink(proc_of(pid) / "exe", ignored);
  return program.filename().string().starts_with("python");
}

std::vector<std::string> parse_py_spy(std::string_view output, pid_t pid) {
  const std::string by_id = "Thread " + std::to_string(pid) + " ";
  std::vector<std::string> frames;
  bool in_main = false;
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with("Thread ")) {
      // A thread has a name only once `threading` is imported.
      in_main = line.starts_with(by_id) || line.ends_with("\"MainThread\"");
    } else if (in_main && line.starts_with("    ") && frames.size() < kMostFrames) {
      frames.emplace_back(trimmed(line).substr(0, kLongestFrame));
    }
  }
  return frames;
}

void add_python_stack(RankState& state, const std::string& search_path, const std::stop_token& stop) {
  // Without --nonblocking it would suspend the rank, which may yet turn out to be healthy.
  const ToolResult result =
      Tool().run({.argv = {py_spy_in(search_path), "dump", "--nonblocking", "--pid", std::to_string(state.pid)}},
                 kStackTimeout, stop);
  if (result.kind == ToolResult::Kind::missing) {
    state.no_stack = "py-spy is not on the job's PATH";
  } else if (result.kind == ToolResult::Kind::hung) {
    state.no_stack = "py-spy did not answer";
  } else if (!result.ok()) {
    state.no_stack = "py-spy says: " + result.first_line();
  } else {
    state.stack = parse_py_spy(result.output, state.pid);
    if (state.stack.empty()) state.no_stack = "its main thread is not in Python code";
  }
}

}  // namespace meshci::agent
