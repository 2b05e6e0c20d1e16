#include "triage/scanner.h"

#include <algorithm>
#include <csignal>

#include <fmt/core.h>
#include <re2/re2.h>

#include "logs/steps.h"
#include "logs/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kEvidenceBytes = 500;
constexpr std::size_t kSummaryBytes = 200;
constexpr std::size_t kMostEvidence = 6;
constexpr std::size_t kMostNotes = 100'000;

Evidence evidence_of(const logs::Line& line, std::string_view text) {
  return {line.number, logs::shortened(without_prefixes(text), kEvidenceBytes)};
}

void record_cause(Testimony& testimony, Clue clue, bool chained) {
  const bool wraps_symptom = chained && clue.rule == nullptr && (testimony.lost_peer || testimony.timeout);
  if (wraps_symptom) return;
  if (chained && testimony.cause) {
    // A chain is one failure. It is named for the first link that a rule knows, or else for its last.
    Clue& first = *testimony.cause;
    std::ranges::copy(clue.evidence, std::back_inserter(first.evidence));
    first.evidence.resize(std::min(first.evidence.size(), kMostEvidence));
    first.lines_before = clue.lines_before;
    if (first.rule == nullptr) std::tie(first.rule, first.summary) = std::tie(clue.rule, clue.summary);
    return;
  }
  testimony.cause = std::move(clue);
  testimony.lost_peer.reset();
}

void record(Testimony& testimony, Clue clue, bool chained) {
  if (clue.rule == nullptr || clue.rule->role == Role::cause) return record_cause(testimony, std::move(clue), chained);
  auto& slot = clue.rule->category == Category::watchdog_timeout ? testimony.timeout : testimony.lost_peer;
  if (!slot) slot = std::move(clue);
}

}  // namespace

Scanner::Scanner(const RuleBook& rules, int ranks_per_node, std::optional<Time> stopped_at)
    : rules_(rules), ranks_per_node_(ranks_per_node), stopped_at_(stopped_at) {}

void Scanner::add(const logs::Line& line) {
  if (line.is_note) {
    if (transcript_.notes.size() < kMostNotes) transcript_.notes[line.number] = line.text;
  } else if (!stopped_at_ || line.time <= *stopped_at_) {
    logs::for_each_segment(line.text, [&](const std::string& text) { add_segment(line, text); });
  }
}

void Scanner::add_segment(const logs::Line& line, const std::string& text) {
  const Speaker speaker{line.node, line.rank};
  Testimony& testimony = transcript_.speakers[speaker];
  const std::string_view body = without_prefixes(text);
  if (body.find_first_not_of(" \t") == std::string_view::npos) return;
  std::shift_left(testimony.last_lines.begin(), testimony.last_lines.end(), 1);
  testimony.last_lines.back() = evidence_of(line, text);

  TracebackReader& reader = tracebacks_[speaker];
  const auto kind = reader.add(line.number, text);
  // A traceback quotes source code, which may well hold the words of a rule or the format of a step.
  if (kind == TracebackReader::Kind::inside) return;
  const Exception* exception = kind == TracebackReader::Kind::exception ? &reader.exception() : nullptr;
  if (exception == nullptr) {
    if (const auto step = logs::parse_step(text)) return add_step(line, text, *step, testimony);
    add_torchrun_exit(line, body);
  }
  const Rule* rule = rules_.match(text);
  const bool is_noise = (rule != nullptr && rule->role == Role::noise) || (exception != nullptr && exception->ignored);
  if (is_noise || (rule == nullptr && exception == nullptr)) {
    ++testimony.lines;
    return;
  }

  Clue clue{rule, line.time,       logs::shortened(exception != nullptr ? exception->text : body, kSummaryBytes),
            {},   testimony.lines, transcript_.steps};
  if (exception != nullptr && exception->frame) {
    clue.summary += fmt::format(" ({})", exception->frame->place);
    clue.evidence.push_back(exception->frame->line);
  }
  clue.evidence.push_back(testimony.last_lines.back());
  record(testimony, std::move(clue), exception != nullptr && exception->chained);
}

void Scanner::add_step(const logs::Line& line, const std::string& text, const Step& step, Testimony& testimony) {
  testimony.cause = testimony.timeout = testimony.lost_peer = std::nullopt;
  testimony.last_step = step.number.value_or(testimony.last_step + 1);
  testimony.printed_loss = testimony.printed_loss || step.loss;
  if (testimony.last_step > highest_step_) {
    highest_step_ = testimony.last_step;
    ++transcript_.steps;
    transcript_.last_step = evidence_of(line, text);
  }
  if (step.has_non_finite_loss() && !testimony.non_finite_loss) {
    testimony.first_non_finite_step = testimony.last_step;
    testimony.non_finite_loss = {.time = line.time,
                                 .summary = fmt::format("the loss is {} at step {}", *step.loss, testimony.last_step),
                                 .evidence = {evidence_of(line, text)}};
  }
}

// The agent sees only torchrun's own exit. That of each rank is in what torchrun prints.
void Scanner::add_torchrun_exit(const logs::Line& line, std::string_view text) {
  static const RE2 first_failure(R"(failed \(exitcode: (-?\d{1,3})\) local_rank: (\d{1,4}))", RE2::Latin1);
  static const RE2 table_rank(R"(^ +rank +: \d+ \(local_rank: (\d{1,4})\))", RE2::Latin1);
  static const RE2 table_code(R"(^ +exitcode +: (-?\d{1,3}))", RE2::Latin1);
  if (text.find("local_rank: ") == std::string_view::npos && text.find("exitcode") == std::string_view::npos) return;
  const re2::StringPiece piece(text.data(), text.size());
  int code = 0;
  int& local_rank = table_rank_[line.node];
  if (RE2::PartialMatch(piece, table_rank, &local_rank)) return;
  const bool is_first = RE2::PartialMatch(piece, first_failure, &code, &local_rank);
  if ((!is_first && !RE2::PartialMatch(piece, table_code, &code)) || local_rank >= ranks_per_node_) return;

  auto& exit = transcript_.speakers[{line.node, (line.node * ranks_per_node_) + local_rank}].exit;
  const ExitStatus status = code < 0 ? ExitStatus{.signal = -code} : ExitStatus{.code = code};
  // After the first failure torchrun sends the other ranks SIGTERM, and then SIGKILL.
  const bool stopped = !is_first && (status.signal == SIGTERM || status.signal == SIGKILL);
  if (!exit) exit = {status, stopped, line.time, evidence_of(line, text)};
}

}  // namespace meshci::triage
