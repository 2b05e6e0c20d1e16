#include "analysis/triage/scan/scanner.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "analysis/triage/rules/pattern.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kEvidenceBytes = 500;
constexpr std::size_t kMessageBytes = 1000;
constexpr std::size_t kGluedBytes = 4000;  // A second message is looked for this far into a line.
constexpr std::int64_t kLinesOfTraceback = 30;
constexpr std::size_t kMostProcesses = 4096;
// After a clue every line is read for this long, which is further than any clue can be from the ending that it
// explains.
constexpr std::int64_t kLinesAfterClue = 400;
constexpr std::int64_t kStepsAfterClue = 3;

// Recognises the bulk output that follows a failure, such as native stack frames. It is no sign that the job went on.
bool is_boilerplate(std::string_view body) {
  static const Pattern boilerplate(
      R"(^(?:\s|frame #|#? ?\d+ +0x|\[ ?\d+\]|[-=*^~_]{4}|wandb: |srun: |NCCL |\S+ NCCL |Exception raised from|Extension modules|)"
      R"((?:Current t|T)hread 0x|Root Cause|Failures:|CUDA kernel errors might|For debugging consider|Compile with .TORCH_USE|)"
      R"(Search for .cudaError|Additional GRPC error|:\{"created")|leaked s|destroy_process_group)");
  return boilerplate.is_in(body.substr(0, 200));
}

// Cuts off the start of a long line, so that it begins shortly before `part`, which is empty or lies within `body`.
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

std::string with_message(std::string_view name, std::string_view message) {
  message.remove_prefix(std::min(message.find_first_not_of(": \t"), message.size()));
  return std::string(name.substr(0, name.find_first_of(": "))) + ": " + std::string(message.substr(0, kGluedBytes));
}

// Returns whether the line is logged as a warning or as information, which overrides most rules.
bool is_logged_as_harmless(std::string_view text, const std::optional<Match>& match) {
  if (match && match->rule->holds_at_any_level()) return false;
  const std::string_view before = text.substr(0, match ? match->text.data() - text.data() : 200);
  return is_warning_or_info(before.substr(before.size() - std::min<std::size_t>(before.size(), 400)));
}

}  // namespace

Scanner::Scanner(const RuleBook& rules, RankMap rank_map, std::map<int, Time> stopped_at)
    : rules_(rules),
      rank_map_(std::move(rank_map)),
      stopped_at_(std::move(stopped_at)),
      progress_(rules.steps(), !rank_map_.is_pipeline()) {}

Scanner::Scanner(const RuleBook& rules, FileContext file) : Scanner(rules, std::move(file.rank_map), {}) {
  writer_ = std::move(file.origin);
}

void Scanner::add(const logs::Line& line) {
  mark_.line = line.number;
  mark_.time = line.time;
  Origin outer = rank_map_.is_pipeline() ? Origin{.rank = line.rank, .task = line.node} : writer_;
  bool is_first = true;
  logs::for_each_segment(line.text, [&](std::string_view text) {
    for (std::size_t end = 0; !text.empty(); text.remove_prefix(end)) {
      end = end_of_first_message(text.substr(0, kGluedBytes));
      if (end == kGluedBytes) end = text.size();
      add_segment(outer, text.substr(0, end));
      // srun labels a line only once, however often it is redrawn.
      if (std::exchange(is_first, false) && !rank_map_.is_pipeline() && text.size() < line.text.size()) {
        outer.task = without_prefixes(text, writer_).origin.task;
      }
    }
  });
}

void Scanner::add_segment(const Origin& outer, std::string_view text) {
  Unprefixed line = without_prefixes(text, outer);
  if (rank_map_.is_pipeline()) line.origin = outer;
  if (auto exit = torchrun_.add(mark_, line)) return add_exit(std::move(*exit));
  const auto stop = stopped_at_.find(line.origin.task.value_or(0));
  if (torchrun_.in_table() || (stop != stopped_at_.end() && mark_.time > stop->second)) return;
  rank_map_.add_line(line);

  ProcessOutput& process = output_of(line.origin);
  using Kind = TracebackReader::Kind;
  const Kind kind = process.tracebacks.add(mark_.line, text, line);
  if (kind == Kind::exception) return add_exception(process, line);
  if (kind == Kind::crash_frame) return clues_.add_crash_frame(line.origin, process.tracebacks.crash_frame());
  // A traceback quotes source code, which may well hold the words of a rule or the format of a step.
  if (kind == Kind::inside) {
    if (has(line.body, "Traceback") || has(line.body, "File \"")) read_next_lines();
    return;
  }
  note_setting(line.body, settings_);
  if (kind == Kind::continuation && add_continuation(process, text, line)) return;
  if (!add_message(text, line)) add_ordinary(process, line);
}

Scanner::ProcessOutput& Scanner::output_of(const Origin& origin) {
  if (processes_.size() >= kMostProcesses && !processes_.contains(origin)) {
    close_exception(processes_.begin()->second);
    processes_.erase(processes_.begin());
  }
  return processes_[origin];
}

Clue Scanner::clue_of(const std::optional<Match>& match, const Unprefixed& line, std::string_view message) const {
  const Origin& origin = line.origin;
  const std::string_view shown = around(message, match ? match->text : "");
  Clue clue{.origin = origin,
            .first = mark_,
            .last = mark_,
            .message = logs::shortened(shown, kMessageBytes),
            .evidence = {{mark_.line, logs::shortened(shown, kEvidenceBytes)}},
            .after_step = progress_.last_number(),
            .stated_rank = line.worker_rank ? line.worker_rank : stated_rank_in(shown.substr(0, kMessageBytes))};
  if (const auto process = processes_.find(origin); process != processes_.end()) clue.own_lines = process->second.lines;
  if (!match) return clue;
  clue.rule = match->rule;
  clue.role = match->rule->role;
  clue.category = match->rule->category;
  clue.fatal = match->rule->fatal;
  clue.gist = logs::shortened(match->text, kEvidenceBytes);
  if (!line.is_later_replica) clue.blamed = numbers_in(match->word("blamed"));
  clue.blamed_host = logs::shortened(match->word("host"), 100);
  if (const auto rank = match->number("rank")) clue.stated_rank = rank;
  return clue;
}

// Sets `message` to the text that was matched. An assertion often says more in its condition than in its message.
std::optional<Match> Scanner::match_exception(const Exception& raised, std::string& message) const {
  message = raised.text;
  auto match = rules_.match_error(message, raised.frames, raised.uncaught);
  if (match || !message.starts_with("AssertionError") || !raised.source.starts_with("assert ")) return match;
  message += (has(message, ":") ? "; " : ": ") + raised.source;
  match = rules_.match_error(message, raised.frames, raised.uncaught);
  if (match && match->rule->role == Role::cause) return match;
  message = raised.text;
  return std::nullopt;
}

void Scanner::add_exception(ProcessOutput& process, const Unprefixed& line) {
  const Exception& raised = process.tracebacks.exception();
  std::string message;
  const auto match = match_exception(raised, message);
  if (match && match->rule->role == Role::exit) return add_exits(*match, line, message);
  if (match && match->rule->role == Role::noise) {
    // If the last exception of a chain is noise, so is the whole chain.
    if (raised.link != Exception::Link::none) process.exception.reset();
    return;
  }
  if (raised.ignored) return;
  read_next_lines();

  Clue clue = clue_of(match, line, message);
  if (message != raised.text) clue.evidence.back().text = logs::shortened(raised.text, kEvidenceBytes);
  // The process aborts next, which is all that is known if no rule knows the message.
  if (raised.is_native && !match) std::tie(clue.role, clue.category) = std::pair(Role::vague, Category::crash);
  if (raised.worker_rank) clue.stated_rank = raised.worker_rank;
  clue.fatal = clue.fatal || raised.uncaught;
  clue.in_thread = raised.in_thread;
  clue.frame = raised.frame;
  clue.frames = raised.frames;
  clue.top = raised.top;
  if (raised.frame) clue.evidence.insert(clue.evidence.begin(), raised.frame->evidence);
  if (process.exception && raised.link != Exception::Link::none)
    return join_chain(*process.exception, std::move(clue), raised.link);
  if (process.exception && !clue.has_traceback() && !raised.is_native && introduces(*process.exception, mark_)) {
    return join_continuation(*process.exception, std::move(clue));
  }
  close_exception(process);
  process.exception = std::move(clue);
}

// Returns whether the line continued the exception. It may instead be another process's, or start something new.
bool Scanner::add_continuation(ProcessOutput& process, std::string_view text, const Unprefixed& line) {
  if (!process.exception) return false;
  const Clue& raised = *process.exception;
  // A message can stand on the line after its exception's name, and rules are written for the two together.
  const bool is_split = raised.is_bare() && raised.last.line + 1 == mark_.line && raised.role == Role::cause &&
                        (raised.rule == nullptr || introduces(raised, mark_) || line.body.starts_with(':'));
  const std::string joined = is_split ? with_message(raised.message, line.body) : "";
  const std::string_view message = is_split ? joined : line.body;
  const auto match = rules_.match_error(message, raised.frames);
  const Role role = match ? match->rule->role : Role::noise;
  const bool tells = role == Role::cause || role == Role::symptom || role == Role::vague;
  // A rule with frames applies only to the exception's own line.
  const bool belongs = match ? tells && match->rule->frames.empty() : introduces(raised, mark_);
  // What the process logged on its other stream can arrive after its exception.
  if (!belongs || is_logged_as_harmless(text, is_split ? std::nullopt : match)) return false;
  Clue next = clue_of(match, line, message);
  if (is_split) {
    next.evidence.back().text = logs::shortened(line.body, kEvidenceBytes);
    // It replaces the bare name, which a rule may have taken for less than it is.
    if (match && !next.lacks_detail()) process.exception->rule = nullptr;
    if (introduces(raised, mark_)) next.message = logs::shortened(line.body, kMessageBytes);
  }
  join_continuation(*process.exception, std::move(next));
  return true;
}

// Returns whether the line is part of an error.
bool Scanner::add_message(std::string_view text, const Unprefixed& line) {
  const bool is_error = is_error_line(text);
  const auto match = is_error ? rules_.match_error(line.body, "") : rules_.match_line(line.body);
  if (!match && !is_error) return false;
  const Role role = match ? match->rule->role : Role::vague;
  if (role == Role::success) success_ = mark_;
  // An error line does not count as progress, even if a rule calls it harmless.
  if (role == Role::success || role == Role::noise) return is_error;
  if (role == Role::exit) {
    add_exits(*match, line, line.body);
    return true;
  }
  if (is_logged_as_harmless(text, match)) return false;
  if (!match && progress_.add(mark_, line.origin, line.body)) return false;

  Clue clue = clue_of(match, line, line.body);
  if (!match) std::tie(clue.role, clue.category) = std::pair(Role::vague, Category::unknown);
  const bool is_cascade = needs_every_line();
  if (role == Role::teardown || role == Role::external) stopping_since_ = mark_;
  if (match) read_next_lines();
  clues_.add(std::move(clue));
  return match || is_cascade;
}

void Scanner::add_ordinary(ProcessOutput& process, const Unprefixed& line) {
  if (progress_.add(mark_, line.origin, line.body)) {
    mark_.steps = progress_.steps();
  } else if (is_boilerplate(line.body)) {
    return;
  }
  ++mark_.ordinary_lines;
  ++process.lines;
  std::rotate(process.last_lines.begin(), process.last_lines.begin() + 1, process.last_lines.end());
  process.last_lines.back() = {mark_.line, logs::shortened(line.body, kEvidenceBytes)};
}

void Scanner::add_exits(const Match& match, const Unprefixed& line, std::string_view message) {
  const bool is_stopping = stopping_since_ && stopping_since_->steps == mark_.steps &&
                           mark_.ordinary_lines - stopping_since_->ordinary_lines < kLinesAfterClue;
  for (Clue& exit : exits_in(match, line.origin, rank_map_.is_pipeline())) {
    if (line.is_later_replica) exit.origin.rank.reset();
    exit.first = mark_;
    exit.evidence = {{mark_.line, logs::shortened(around(message, match.text), kEvidenceBytes)}};
    exit.stopped = exit.stopped || (exit.is_task && is_stopping && exit.fatal_signal() == SIGKILL);
    add_exit(std::move(exit));
  }
}

void Scanner::add_exit(Clue exit) {
  if (rank_map_.is_pipeline() && exit.origin.rank >= rank_map_.world_size()) return;
  if (exit.origin.local) rank_map_.note_launcher();
  rank_map_.add_process(exit.origin);
  exit.last = exit.first;
  read_next_lines();
  clues_.add(std::move(exit));
}

void Scanner::add(Clue clue, Time time) {
  ++mark_.line;
  mark_.time = time;
  clue.first = clue.last = mark_;
  const auto process = processes_.find(clue.origin);
  if (clue.role == Role::exit && process != processes_.end()) {
    clue.own_lines = process->second.lines;
    clue.evidence.insert(clue.evidence.begin(), process->second.last_lines.begin(), process->second.last_lines.end());
  }
  clues_.add(std::move(clue));
}

void Scanner::close_exception(ProcessOutput& process) {
  if (process.exception) clues_.add(*std::exchange(process.exception, std::nullopt));
}

void Scanner::read_next_lines() {
  read_all_until_ = {.line = mark_.line + kLinesAfterClue, .steps = mark_.steps + kStepsAfterClue};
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
    found = is_certain ||
            ((match || has(body, "Traceback") || has(body, "exitcode")) && !is_warning_or_info(segment.substr(0, 200)));
  });
  return found;
}

void Scanner::skip(std::int64_t lines) {
  if (lines == 0) return;
  mark_.line += lines;
  mark_.ordinary_lines += lines;
  progress_.lose_track();
}

ScannedLog Scanner::finish() && {
  for (auto& [origin, process] : processes_) {
    close_exception(process);
    const auto frame = process.tracebacks.unfinished();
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
          .rank_map = std::move(rank_map_),
          .progress = std::move(progress_),
          .end = mark_,
          .success = success_,
          .program = torchrun_.program(),
          .settings = std::move(settings_)};
}

}  // namespace meshci::triage
