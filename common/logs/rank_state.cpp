#include <algorithm>
#include <chrono>

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/core/time.h"
#include "common/logs/lines.h"
#include "common/logs/text.h"

namespace meshci::logs {
namespace {

std::string last_output(const RankState& state) {
  if (!state.quiet_s) return "no output of its own";
  const auto quiet = std::chrono::duration_cast<Time::duration>(std::chrono::duration<double>(*state.quiet_s));
  return fmt::format("its last line, {} ago: {}", to_short_text(quiet), shortened(plain_text(state.last_line), 160));
}

}  // namespace

const char* describe(Doing doing) {
  switch (doing) {
    case Doing::unknown:
      return "is blocked";
    case Doing::exited:
      return "has exited";
    case Doing::running:
      return "is running";
    case Doing::suspended:
      return "is suspended";
    case Doing::uninterruptible:
      return "is stuck in a device or file system";
    case Doing::sleeping:
      return "is asleep";
    case Doing::socket:
      return "waits on a socket";
    case Doing::polling:
      return "waits for input";
    case Doing::lock:
      return "waits on a lock or another thread";
    case Doing::child:
      return "waits for a child process";
    case Doing::pipe:
      return "waits on a pipe";
  }
  return "";
}

std::string place_in(const std::vector<std::string>& stack) {
  if (stack.empty()) return "";
  const auto caller = std::ranges::find_if(stack, [](const std::string& frame) { return !has(frame, " (torch/"); });
  const bool tells_more = caller != stack.begin() && caller != stack.end();
  return plain_text(tells_more ? fmt::format("{}, called from {}", stack.front(), *caller) : stack.front());
}

std::string describe(const RankState& state, int node) {
  std::string text = state.rank ? fmt::format("rank {} ", *state.rank) : fmt::format("node {}'s command ", node);
  text += describe(state.doing);
  if (!state.stack.empty()) text += " in " + place_in(state.stack);
  if (state.doing != Doing::exited) {
    text += fmt::format("; pid {}, CPU {:.0f}%", state.pid, state.cpu_cores * 100);
    if (state.gpu && state.gpu->utilization) text += fmt::format(", GPU {:.0f}%", *state.gpu->utilization);
    if (!state.kernel_function.empty()) text += ", kernel at " + plain_text(state.kernel_function);
  }
  return text + "; " + last_output(state);
}

}  // namespace meshci::logs
