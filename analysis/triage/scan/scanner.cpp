#include "analysis/triage/scan/scanner.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "analysis/triage/rules/pattern.h"
#include "analysis/triage/scan/chains.h"
#include "analysis/triage/scan/exits.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kEvidenceBytes = 500;
constexpr std::size_t kMessageBytes = 1000;
constexpr std::size_t kGluedBytes = 4000;  // How far into a line another message is looked for.
constexpr std::int64_t kLinesOfTraceback = 30;
constexpr std::size_t kMostSpeakers = 4096;
// More than any clue can be from the end that it explains.
constexpr std::int64_t kLinesOfAttention = 400;
constexpr std::int64_t kStepsOfAttention = 3;

// What follows a failure in bulk, and is no sign that the job went on.
bool is_chatter(std::string_view body) {
  static const Pattern chatter(
      R"(^(?:\s|frame #|#? ?\d+ +0x|\[ ?\d+\]|[-=*^~_]{4}|wandb: |srun: |NCCL |\S+ NCCL |Exception raised from|Extension modules|)"
      R"((?:Current t|T)hread 0x|Root Cause|Failures:|CUDA kernel errors might|For debugging consider|Compile with .TORCH_USE|)"
      R"(Search for .cudaError)|leaked s|destroy_process_group)");
  return chatter.is_in(body.substr(0, 200));
}

// A message can stand far into a long line. `part` is empty, or lies within `body`.
std::string_view around(std::string_view body, std::string_view part) {
  constexpr std::size_t kLead = 60;
  constexpr std::size_t kNearBytes = 250;
  const std::size_t at = part.empty() ? 0 : part.data() - body.data();
  body.remove_prefix(at > kNearBytes ? at - kLead : 0);
  return body.substr(std::min(body.find_first_not_of(" \t"), body.size()));
}

// "[Rank 3]" is a global rank, unless the message names a process group other than the first.
std::optional<int> stated_rank_in(std::string_view message) {
  static const Pattern rank(R"((?:\[|GUID \S+ |PG 0 |Error: |on |, )[Rr]ank[ =](\d{1,7})\b)");
  static const Pattern subgroup(R"(\bPG (?:ID )?[1-9])");
  int number = 0;
  return rank.is_in(message, &number) && !subgroup.is_in(message) ? std::optional(number) : std::nullopt;
}

// Whether the line's level says that the job goes on, whatever its words.
bool is_played_down(std::string_view text, const std::optional<Match>& match) {
  if (match && match->rule->holds_at_any_level()) return false;
  const std::string_view before = text.substr(0, match ? match->text.data() - text.data() : 200);
  return is_mild(before.substr(before.size() - std::min<std::size_t>(before.size(), 400)));
}

}  // namespace

Scanner::Scanner(const RuleBook& rules, Roster roster, std::map<int, Time> stopped_at)
    : rules_(rules),
      roster_(std::move(roster)),
      stopped_at_(std::move(stopped_at)),
      progress_(rules.steps(), !roster_.is_given()) {}

void Scanner::add(const logs::Line& line) {
  mark_.line = line.number;
  mark_.time = line.time;
  Origin outer = roster_.is_given() ? Origin{.rank = line.rank, .task = line.node} : Origin{};
  bool is_first = true;
  logs::for_each_segment(line.text, [&](std::string_view text) {
    for (std::size_t end = 0; !text.empty(); text.remove_prefix(end)) {
      end = end_of_first_message(text.substr(0, kGluedBytes));
      if (end == kGluedBytes) end = text.size();
      add_segment(outer, text.substr(0, end));
      // srun labels a line only once, however often it is redrawn.
      if (std::exchange(is_first, false) && !roster_.is_given() && text.size() < line.text.size()) {
        outer.task = without_prefixes(text).origin.task;
      }
    }
  });
}

void Scanner::add_segment(const Origin& outer, std::string_view text) {
  Unprefixed line = without_prefixes(text, outer);
  if (roster_.is_given()) line.origin = outer;
  if (auto exit = torchrun_.add(mark_, line)) return add_exit(std::move(*exit));
  const auto stop = stopped_at_.find(line.origin.task.value_or(0));
  if (torchrun_.in_table() || (stop != stopped_at_.end() && mark_.time > stop->second)) return;
  roster_.add_line(line);

  Speaker& speaker = speaker_of(line.origin);
  using Kind = TracebackReader::Kind;
  const Kind kind = speaker.tracebacks.add(mark_.line, text, line);
  if (kind == Kind::exception) return add_exception(speaker, line);
  if (kind == Kind::crash_frame) return clues_.add_crash_frame(line.origin, speaker.tracebacks.crash_frame());
  // A traceback quotes source code, which may well hold the words of a rule or the format of a step.
  if (kind == Kind::inside) {
    if (has(line.body, "Traceback") || has(line.body, "File \"")) attend();
    return;
  }
  if (kind == Kind::sequel && add_sequel(speaker, text, line)) return;
  if (!add_message(text, line)) add_ordinary(speaker, line);
}

Scanner::Speaker& Scanner::speaker_of(const Origin& origin) {
  if (speakers_.size() >= kMostSpeakers && !speakers_.contains(origin)) {
    close_exception(speakers_.begin()->second);
    speakers_.erase(speakers_.begin());
  }
  return speakers_[origin];
}

Clue Scanner::clue_of(const std::optional<Match>& match, const Origin& origin, std::string_view message) const {
  const std::string_view shown = around(message, match ? match->text : "");
  Clue clue{.origin = origin,
            .first = mark_,
            .last = mark_,
            .message = logs::shortened(shown, kMessageBytes),
            .evidence = {{mark_.line, logs::shortened(shown, kEvidenceBytes)}},
            .after_step = progress_.last_number(),
            .stated_rank = stated_rank_in(shown.substr(0, kMessageBytes))};
  if (const auto speaker = speakers_.find(origin); speaker != speakers_.end()) clue.own_lines = speaker->second.lines;
  if (!match) return clue;
  clue.rule = match->rule;
  clue.role = match->rule->role;
  clue.category = match->rule->category;
  clue.fatal = match->rule->fatal;
  clue.gist = logs::shortened(match->text, kEvidenceBytes);
  clue.blamed = numbers_in(match->word("blamed"));
  clue.blamed_host = logs::shortened(match->word("host"), 100);
  if (const auto rank = match->number("rank")) clue.stated_rank = rank;
  return clue;
}

void Scanner::add_exception(Speaker& speaker, const Unprefixed& line) {
  const Exception& raised = speaker.tracebacks.exception();
  const auto match = rules_.match_error(raised.text, raised.frames, raised.uncaught);
  if (match && match->rule->role == Role::exit) return add_exits(*match, line.origin, raised.text);
  if (match && match->rule->role == Role::noise) {
    // The last link of a chain says what the whole of it means.
    if (raised.link != Exception::Link::none) speaker.exception.reset();
    return;
  }
  if (raised.ignored) return;
  attend();

  Clue clue = clue_of(match, line.origin, raised.text);
  clue.fatal = clue.fatal || raised.uncaught;
  clue.in_thread = raised.in_thread;
  clue.frame = raised.frame;
  clue.frames = raised.frames;
  clue.top = raised.top;
  if (raised.frame) clue.evidence.insert(clue.evidence.begin(), raised.frame->evidence);
  if (speaker.exception && raised.link != Exception::Link::none)
    return join_chain(*speaker.exception, std::move(clue), raised.link);
  if (speaker.exception && !clue.has_traceback() && introduces(*speaker.exception, mark_)) {
    return join_sequel(*speaker.exception, std::move(clue));
  }
  close_exception(speaker);
  speaker.exception = std::move(clue);
}

// Returns whether the line has been dealt with. It may yet be another process's, or the start of something new.
bool Scanner::add_sequel(Speaker& speaker, std::string_view text, const Unprefixed& line) {
  if (!speaker.exception) return false;
  const auto match = rules_.match_error(line.body, speaker.exception->frames);
  const Role role = match ? match->rule->role : Role::noise;
  const bool tells = role == Role::cause || role == Role::symptom || role == Role::vague;
  // A rule with frames is about the exception's own line.
  const bool belongs = match ? tells && match->rule->frames.empty() : introduces(*speaker.exception, mark_);
  // What the process logged on its other stream can arrive after its exception.
  if (!belongs || is_played_down(text, match)) return false;
  join_sequel(*speaker.exception, clue_of(match, line.origin, line.body));
  return true;
}

// Returns whether the line is part of some trouble.
bool Scanner::add_message(std::string_view text, const Unprefixed& line) {
  const bool complains = is_complaint(text);
  const auto match = complains ? rules_.match_error(line.body, "") : rules_.match_line(line.body);
  if (!match && !complains) return false;
  const Role role = match ? match->rule->role : Role::vague;
  if (role == Role::success) success_ = mark_;
  // A thousand ranks that each print an error have not made progress by it.
  if (role == Role::success || role == Role::noise) return complains;
  if (role == Role::exit) {
    add_exits(*match, line.origin, line.body);
    return true;
  }
  if (is_played_down(text, match)) return false;
  if (!match && progress_.add(mark_, line.origin, line.body)) return false;

  Clue clue = clue_of(match, line.origin, line.body);
  if (!match) std::tie(clue.role, clue.category) = std::pair(Role::vague, Category::unknown);
  const bool is_cascade = is_attentive();
  if (role == Role::teardown || role == Role::verdict) stopping_since_ = mark_;
  if (match) attend();
  clues_.add(std::move(clue));
  return match || is_cascade;
}

void Scanner::add_ordinary(Speaker& speaker, const Unprefixed& line) {
  note_setting(line.body, settings_);
  if (progress_.add(mark_, line.origin, line.body)) {
    mark_.steps = progress_.steps();
  } else if (is_chatter(line.body)) {
    return;
  }
  ++mark_.ordinary_lines;
  ++speaker.lines;
  std::rotate(speaker.last_lines.begin(), speaker.last_lines.begin() + 1, speaker.last_lines.end());
  speaker.last_lines.back() = {mark_.line, logs::shortened(line.body, kEvidenceBytes)};
}

void Scanner::add_exits(const Match& match, const Origin& printer, std::string_view message) {
  const bool is_stopping = stopping_since_ && stopping_since_->steps == mark_.steps &&
                           mark_.ordinary_lines - stopping_since_->ordinary_lines < kLinesOfAttention;
  for (Clue& exit : exits_in(match, printer, roster_.is_given())) {
    exit.first = mark_;
    exit.evidence = {{mark_.line, logs::shortened(around(message, match.text), kEvidenceBytes)}};
    exit.stopped = exit.stopped || (exit.is_task && is_stopping && exit.fatal_signal() == SIGKILL);
    add_exit(std::move(exit));
  }
}

void Scanner::add_exit(Clue exit) {
  if (roster_.is_given() && exit.origin.rank >= roster_.world_size()) return;
  if (exit.origin.local) roster_.note_launcher();
  roster_.add_process(exit.origin);
  exit.last = exit.first;
  attend();
  clues_.add(std::move(exit));
}

void Scanner::add(Clue clue, Time time) {
  ++mark_.line;
  mark_.time = time;
  clue.first = clue.last = mark_;
  const auto speaker = speakers_.find(clue.origin);
  if (clue.role == Role::exit && speaker != speakers_.end()) {
    clue.own_lines = speaker->second.lines;
    clue.evidence.insert(clue.evidence.begin(), speaker->second.last_lines.begin(), speaker->second.last_lines.end());
  }
  clues_.add(std::move(clue));
}

void Scanner::close_exception(Speaker& speaker) {
  if (speaker.exception) clues_.add(*std::exchange(speaker.exception, std::nullopt));
}

void Scanner::attend() {
  attentive_until_ = {.line = mark_.line + kLinesOfAttention, .steps = mark_.steps + kStepsOfAttention};
}

bool Scanner::is_of_interest(std::string_view text) const {
  bool found = false;
  logs::for_each_segment(text, [&](std::string_view segment) {
    if (found) return;
    const std::string_view body = without_prefixes(segment).body;
    const auto match = rules_.match_line(body);
    const Role role = match ? match->rule->role : Role::cause;
    if (role == Role::noise || role == Role::success) return;
    const bool is_certain = match && match->rule->holds_at_any_level();
    found =
        is_certain || ((match || has(body, "Traceback") || has(body, "exitcode")) && !is_mild(segment.substr(0, 200)));
  });
  return found;
}

void Scanner::skip(std::int64_t lines) {
  if (lines == 0) return;
  mark_.line += lines;
  mark_.ordinary_lines += lines;
  progress_.lose_track();
}

Transcript Scanner::finish() && {
  for (auto& [origin, speaker] : speakers_) {
    close_exception(speaker);
    const auto frame = speaker.tracebacks.unfinished();
    if (!frame || mark_.line - frame->evidence.line > kLinesOfTraceback) continue;
    clues_.add({.role = Role::vague,
                .category = Category::unknown,
                .origin = origin,
                .first = mark_,
                .last = mark_,
                .message = "the log ends inside a traceback",
                .evidence = {frame->evidence},
                .frame = frame});
  }
  const bool lost_reports = clues_.has_lost_reports();
  return {.clues = std::move(clues_).in_order(),
          .lost_reports = lost_reports,
          .roster = std::move(roster_),
          .progress = std::move(progress_),
          .end = mark_,
          .success = success_,
          .program = torchrun_.program(),
          .settings = std::move(settings_)};
}

}  // namespace meshci::triage
