#include <csignal>

#include "analysis/triage/scan/scanner.h"

namespace meshci::triage {
namespace {

struct SignalName {
  int number;
  std::string_view name;
  std::string_view description;
};

constexpr SignalName kSignals[] = {
    {SIGKILL, "SIGKILL", "Killed"},
    {SIGSEGV, "SIGSEGV", "Segmentation fault"},
    {SIGABRT, "SIGABRT", "Aborted"},
    {SIGBUS, "SIGBUS", "Bus error"},
    {SIGILL, "SIGILL", "Illegal instruction"},
    {SIGFPE, "SIGFPE", "Floating point exception"},
    {SIGTERM, "SIGTERM", "Terminated"},
    {SIGINT, "SIGINT", "Interrupt"},
    {SIGHUP, "SIGHUP", "Hangup"},
};

ExitStatus status_in(const Match& match) {
  if (const auto code = match.number("code"))
    return *code < 0 && *code > -NSIG ? ExitStatus{.signal = -*code} : ExitStatus{.code = *code};
  if (const auto signal = match.number("signal")) return {.signal = *signal};
  const std::string word = match.word("signal");
  for (const SignalName& signal : kSignals) {
    if (word == signal.name || word == signal.description) return {.signal = signal.number};
  }
  return {.code = 1};
}

}  // namespace

std::vector<Clue> exits_in(const Match& match, const Origin& printer, bool in_pipeline) {
  Clue exit{.rule = match.rule, .role = Role::exit, .category = Category::unknown, .exit = status_in(match)};
  // In a pipeline the agents and torchrun's table say how each rank ended, and the exits of other children are ignored.
  if (exit.exit.ok() || in_pipeline) return {};
  exit.origin = {.rank = match.number("rank"),
                 .task = printer.task,
                 .local = match.number("local"),
                 .pid = match.number("pid"),
                 .host = match.groups.contains("host") ? match.word("host") : printer.host};
  const int signal = exit.exit_signal();
  exit.stopped = signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
  if (!match.groups.contains("tasks")) return {exit};

  std::vector<Clue> exits;
  exit.is_task = true;
  for (const int task : numbers_in(match.word("tasks"))) {
    exit.origin.task = task;
    exits.push_back(exit);
  }
  return exits;
}

}  // namespace meshci::triage
