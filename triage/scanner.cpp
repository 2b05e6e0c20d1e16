#include "triage/scanner.h"

#include <algorithm>
#include <set>
#include <utility>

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

std::vector<int> ranks_named_in(const std::string& text, int world_size) {
  static const RE2 accusation(R"(; ranks? ([\d, ]+) (?:is|are) at fault)", RE2::Latin1);
  static const RE2 number(R"((\d+))");
  re2::StringPiece list;
  if (!RE2::PartialMatch(text, accusation, &list)) return {};
  std::set<int> ranks;
  for (int rank = 0; RE2::FindAndConsume(&list, number, &rank);) {
    if (rank < world_size) ranks.insert(rank);
  }
  return {ranks.begin(), ranks.end()};
}

void record_cause(Testimony& testimony, Clue clue, const Exception* exception) {
  const bool chained = exception != nullptr && exception->chained;
  const bool wraps_symptom = chained && clue.rule == nullptr && (testimony.lost_peer || testimony.timeout);
  // Threads fail when the main one has left them.
  const bool is_aftermath = exception != nullptr && exception->in_thread && !chained && testimony.cause;
  if (wraps_symptom || is_aftermath) return;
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

void record(const Transcript& transcript, Testimony& testimony, Clue clue, const Exception* exception) {
  for (auto* symptom : {&testimony.timeout, &testimony.lost_peer}) {
    if (*symptom && transcript.went_on_after(**symptom)) symptom->reset();
  }
  if (clue.rule == nullptr || clue.rule->role == Role::cause) {
    return record_cause(testimony, std::move(clue), exception);
  }
  auto& slot = clue.rule->category == Category::watchdog_timeout ? testimony.timeout : testimony.lost_peer;
  if (!slot) slot = std::move(clue);
}

}  // namespace

Scanner::Scanner(const RuleBook& rules, int world_size, std::optional<Time> stopped_at)
    : rules_(rules), world_size_(world_size), stopped_at_(stopped_at) {}

void Scanner::add(const logs::Line& line) {
  if (line.is_note) {
    if (transcript_.notes.size() < kMostNotes) transcript_.notes[line.number] = line.text;
    return;
  }
  logs::for_each_segment(line.text, [&](const std::string& text) {
    add_torchrun_line(line, without_prefixes(text));
    if (!stopped_at_ || line.time <= *stopped_at_) add_segment(line, text);
  });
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
  if (const auto step = exception == nullptr ? logs::parse_step(text) : std::nullopt) {
    return add_step(line, text, *step, testimony);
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
    clue.has_traceback = true;
  }
  if (rule != nullptr && rule->blames_named) clue.named_ranks = ranks_named_in(text, world_size_);
  clue.evidence.push_back(testimony.last_lines.back());
  record(transcript_, testimony, std::move(clue), exception);
}

void Scanner::add_step(const logs::Line& line, const std::string& text, const Step& step, Testimony& testimony) {
  testimony.timeout = testimony.lost_peer = std::nullopt;
  if (testimony.cause && std::exchange(testimony.cause->own_step_followed, true)) testimony.cause.reset();
  testimony.last_step = step.number.value_or(testimony.last_step + 1);
  testimony.printed_loss = testimony.printed_loss || step.loss;
  if (testimony.last_step > highest_step_) {
    highest_step_ = testimony.last_step;
    ++transcript_.steps;
    transcript_.last_step = evidence_of(line, text);
    transcript_.last_step_at = line.time;
  }
  if (step.has_non_finite_loss() && !testimony.non_finite_loss) {
    testimony.first_non_finite_step = testimony.last_step;
    testimony.non_finite_loss = {.time = line.time,
                                 .summary = fmt::format("the loss is {} at step {}", *step.loss, testimony.last_step),
                                 .evidence = {evidence_of(line, text)}};
  }
}

void Scanner::add_torchrun_line(const logs::Line& line, std::string_view text) {
  const auto entry = torchruns_[line.node].add(line.time, text);
  if (!entry || entry->rank >= world_size_) return;
  transcript_.speakers[{line.node, entry->rank}].exit = {entry->status, entry->stopped, entry->time,
                                                         evidence_of(line, text.substr(2))};
}

}  // namespace meshci::triage
