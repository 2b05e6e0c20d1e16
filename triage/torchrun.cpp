#include "triage/torchrun.h"

#include <utility>

#include <re2/re2.h>

namespace meshci::triage {

std::optional<TorchrunReader::Entry> TorchrunReader::add(Time time, std::string_view text) {
  static const RE2 closing_line(R"(Sending process (\d{1,9}) closing signal)", RE2::Latin1);
  static const RE2 rank_line(R"(^  rank +: (\d{1,8}) \(local_rank: )", RE2::Latin1);
  static const RE2 code_line(R"(^  exitcode +: (-?\d{1,3}) \(pid: (\d{1,9})\))", RE2::Latin1);
  const re2::StringPiece piece(text.data(), text.size());
  int pid = 0;
  if (text.find("closing signal") != std::string_view::npos && RE2::PartialMatch(piece, closing_line, &pid)) {
    closing_since_ = closing_since_.value_or(time);
    signalled_pids_.insert(pid);
  }
  if (!text.starts_with("  ")) return std::nullopt;

  int number = 0;
  if (RE2::PartialMatch(piece, rank_line, &number)) rank_ = number;
  if (!rank_ || !RE2::PartialMatch(piece, code_line, &number, &pid)) return std::nullopt;
  const ExitStatus status = number < 0 ? ExitStatus{.signal = -number} : ExitStatus{.code = number};
  return Entry{*std::exchange(rank_, std::nullopt), status, signalled_pids_.contains(pid),
               closing_since_.value_or(time)};
}

}  // namespace meshci::triage
