#include "analysis/triage/scan/torchrun.h"

#include <csignal>
#include <utility>

#include "analysis/triage/rules/pattern.h"
#include "common/logs/text.h"

namespace meshci::triage {

std::optional<Clue> TorchrunReader::add(const Mark& mark, const Unprefixed& line) {
  constexpr std::size_t kMostKept = 1 << 16;
  static const Pattern closing(R"(Sending process (\d{1,9}) closing signal)");
  // A job's own lines begin with "rank: " or "time: " too, so the value counts as well.
  static const Pattern field(
      R"(^ *(?:time *: \d{4}-\d\d-\d\d_|host(?: {2,}: | *: \S+ *$)|rank *: \d+ \(local_rank|msg *: ")"
      R"(|(?:exitcode|error_file) *: |traceback : (?:To enable|Signal )))");
  static const Pattern title(R"(^ *(?:\S*/)?(\S{1,100}) FAILED *$)");
  static const Pattern host(R"(host *: (\S{1,100}))");
  static const Pattern rank(R"(rank *: (\d{1,7}) \(local_rank: (\d{1,4}))");
  static const Pattern code(R"((exitcode *: (-?\d{1,3}) \(pid: (\d{1,9})\).*))");

  const std::string_view body = line.body;
  if (has(body, " FAILED")) title.is_in(body, &program_);
  in_table_ = has(body.substr(0, 16), ": ") && field.is_in(body);
  int pid = 0;
  const bool closes = !in_table_ && has(body, "closing signal") && closing.is_in(body, &pid);
  if ((!in_table_ && !closes) || launchers_.size() > kMostKept) return std::nullopt;

  Launcher& launcher = launchers_[line.origin.task];
  if (closes) {
    if (!launcher.closing_since || launcher.closing_since->steps + 2 <= mark.steps) launcher.closing_since = mark;
    if (launcher.signalled_pids.size() < kMostKept) launcher.signalled_pids.insert(pid);
    return std::nullopt;
  }
  host.is_in(body, &launcher.entry.host);
  if (int global = 0, local = 0; rank.is_in(body, &global, &local)) {
    std::tie(launcher.entry.rank, launcher.entry.local) = std::pair(global, local);
  }
  std::string text;
  int status = 0;
  if (!launcher.entry.rank || !code.is_in(body, &text, &status, &pid)) return std::nullopt;

  Clue exit{
      .role = Role::exit, .category = Category::unknown, .origin = std::exchange(launcher.entry, {}), .first = mark};
  exit.origin.task = line.origin.task;
  exit.origin.pid = pid;
  exit.first.time = launcher.closing_since.value_or(mark).time;
  exit.exit = status < 0 ? ExitStatus{.signal = -status} : ExitStatus{.code = status};
  exit.stopped = launcher.signalled_pids.contains(pid) || status == -SIGTERM;
  exit.evidence = {{mark.line, logs::shortened(text, 200)}};
  return exit;
}

}  // namespace meshci::triage
