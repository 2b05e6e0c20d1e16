#include "analysis/triage/cause/hidden_failure.h"

#include <algorithm>
#include <csignal>
#include <map>

#include "analysis/triage/diagnose.h"
#include "analysis/triage/rules/pattern.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

using namespace std::chrono_literals;

// A process is identified by its node and its rank. It has no rank if it serves the whole node.
using ProcessId = std::pair<int, std::optional<int>>;

// One step may have been under way on another rank of the same launcher.
constexpr std::int64_t kStepsOfGoingOn = 2;
// A wrapper script prints a little after a crash too. More lines or more time than this mean that the job went on.
constexpr std::int64_t kLinesOfGoingOn = 60;
constexpr auto kTimeOfGoingOn = 60s;
// A Python that has loaded torch takes seconds to exit.
constexpr auto kTimeToExit = 5s;

template <class Map>
auto find_process(Map& processes, const logs::Line& line) {
  const auto own = processes.find({line.node, line.rank});
  return own != processes.end() ? own : processes.find({line.node, std::nullopt});
}

// The end of one process's output, read as a log of its own.
class OutputEnd {
 public:
  OutputEnd(const Event& exit, const RuleBook& rules) : exit_(exit), scanner_(rules) {}

  void count_line() { ++lines_left_; }

  void add(const logs::Line& line, std::int64_t most_lines) {
    if (--lines_left_ >= most_lines) return;
    scanner_.add(line);
    last_printed_at_ = line.time;
    if (has(line.text, " in ") || has(line.text, "OK") || has(line.text, "FAILED")) add_test_summary(line);
  }

  void finish() { scanned_.emplace(std::move(scanner_).finish()); }

  const Event& exit() const { return exit_; }
  const ScannedLog& scanned() const { return *scanned_; }
  Time last_printed_at() const { return last_printed_at_; }
  bool tests_passed_after(const Clue& clue) const { return tests_passed_at_ > clue.last.line; }

 private:
  // A test runner prints errors that it expects or catches, and then says how the tests went.
  void add_test_summary(const logs::Line& line) {
    static const Pattern pytest(
        R"((?:^|[=:] ?)((?:\d+ [a-z]+(?: [a-z]+)?, )*\d+ [a-z]+(?: [a-z]+)?) in [\d.]+s(?: \([\d:]+\))?(?: =+)?$)");
    static const Pattern went_wrong(R"(\d (?:failed|errors?)\b)");
    static const Pattern unittest_ran(R"(\bRan \d+ tests? in [\d.]+s$)");
    static const Pattern unittest(R"((?:^|: ?)(OK|FAILED)(?: \([^)]*\))?$)");
    const std::string text = logs::plain_text(line.text);
    std::string said;
    const bool follows_ran = std::exchange(unittest_ran_, unittest_ran.is_in(text));
    const bool is_unittests =
        (follows_ran || has(text, "(failures=") || has(text, "(errors=")) && unittest.is_in(text, &said);
    if (!is_unittests && !pytest.is_in(text, &said)) return;
    if (said == "FAILED" || went_wrong.is_in(said)) {
      scanner_.add({.message = said, .fatal = true}, line.time);
    } else if (said == "OK" || has(said, "passed") || has(said, "xfailed") || has(said, "skipped")) {
      tests_passed_at_ = line.number;
    }
  }

  const Event& exit_;
  Scanner scanner_;
  std::optional<ScannedLog> scanned_;
  std::int64_t lines_left_ = 0;
  std::int64_t tests_passed_at_ = 0;
  bool unittest_ran_ = false;
  Time last_printed_at_;
};

using OutputEnds = std::map<ProcessId, OutputEnd>;

// Returns whether a shell reported this exit, and not a launcher speaking of one of its ranks.
bool is_reported_by_shell(const Clue& clue) {
  return clue.role == Role::exit && !clue.origin.rank && !clue.origin.local;
}

// Returns whether a clue that is not known to be fatal is normal at shutdown. Threads, Python's finalizers, NCCL and
// ranks that lose their peers all print errors as a healthy job ends.
bool is_noise_of_shutdown(const Clue& clue) {
  static const Pattern excused(
      R"(NCCL WARN|(?i:^[^:]*\b(?:caught|expected|handled|ignor|skipp)|falling back|continuing))");
  if (clue.in_thread || (clue.role == Role::symptom && !clue.is_timeout())) return true;
  if (!clue.has_traceback()) return clue.role != Role::cause || excused.is_in(clue.message);
  return clue.frame && !clue.frame->is_own && has(clue.frames, "/python3") && !has(clue.frames, "-packages/");
}

class EndReview {
 public:
  EndReview(const OutputEnds& ends, const AttemptFacts& known, const JobCode& code)
      : ends_(ends), known_(known), code_(code) {
    static const Pattern pipe(R"([^|]\|[^|&])");
    steps_may_lag_ = pipe.is_in(code.command) && !has(code.command, "2>&1");
    for (const auto& [id, end] : ends) {
      if (end.scanned().progress.steps() > 0)
        last_step_at_ = std::max(last_step_at_, end.scanned().progress.last_step_at());
      for (const Clue& clue : end.scanned().clues) {
        const Seriousness seriousness = seriousness_of(clue, id.first);
        if (seriousness == Seriousness::none) continue;
        if (went_on(end, clue, seriousness)) {
          recovered_in_.emplace(clue.message, &end);
        } else {
          suspects_.push_back({&end, &clue, seriousness});
        }
      }
    }
  }

  HiddenFailures failures() const {
    HiddenFailures found;
    std::map<const OutputEnd*, ExitStatus> statuses;
    for (const Suspect& suspect : suspects_) {
      if (went_on_in_silence(suspect)) continue;
      const Clue& clue = *suspect.clue;
      statuses[suspect.end] = is_reported_by_shell(clue) ? clue.exit : ExitStatus{.code = 1};
    }
    for (const auto& [id, end] : ends_) {
      if (const auto status = statuses.find(&end); status != statuses.end()) {
        found.exits.push_back(end.exit());
        std::get<ProcessExited>(found.exits.back().fact).status = status->second;
      }
      const auto loss = end.scanned().progress.non_finite_loss();
      if (loss && !found.loss && !end.tests_passed_after(loss->clue)) found.loss = loss->clue;
    }
    return found;
  }

 private:
  enum class Seriousness {
    none,
    error,  // It was caught or only logged. Any later output shows that the process went on.
    death,  // It ended a program. Only more training shows that the job went on.
  };
  struct Suspect {
    const OutputEnd* end;
    const Clue* clue;
    Seriousness seriousness;
  };

  Seriousness seriousness_of(const Clue& clue, int node) const {
    // Teardown follows success and failure alike, and a BrokenPipeError only means that `head` has read enough.
    if (clue.role == Role::teardown || has(clue.message, "BrokenPipeError")) return Seriousness::none;
    const bool was_ended =
        clue.category == Category::cancelled ||
        (is_reported_by_shell(clue) && (clue.stopped || (clue.fatal_signal() == SIGKILL && !ran_out_of_memory(node))));
    if (was_ended) return ends_own_helpers(clue) ? Seriousness::none : Seriousness::death;
    if (clue.role == Role::exit) return clue.is_failed_exit() ? Seriousness::death : Seriousness::none;
    if (clue.role == Role::external || (clue.fatal && !is_handled(clue))) return Seriousness::death;
    return is_noise_of_shutdown(clue) ? Seriousness::none : Seriousness::error;
  }

  bool ran_out_of_memory(int node) const {
    const auto is_oom = [&](const Event& event) { return event.node == node && event.kind() == EventKind::oom_kill; };
    return std::ranges::any_of(known_.events, is_oom);
  }

  // Returns whether the job's own code kills processes. A server that it stops is reported like any killed process.
  bool ends_own_helpers(const Clue& end) const {
    static const Pattern kills(
        R"(\bp?kill(?:all)? [^$;|&]*(?:\$[^$]|%|[;|&\n]|$)|\btimeout +-|\.(?:terminate|kill)\(\)|\.send_signal\(|\bkillpg\()");
    static const Pattern script(R"(([\w./-]+\.(?:sh|py))\b)");
    const std::string names = code_.command + " " + (end.evidence.empty() ? "" : end.evidence.back().text);
    re2::StringPiece rest(names);
    for (std::string path; RE2::FindAndConsume(&rest, script, &path);) {
      if (kills.is_in(source_of(path))) return true;
    }
    return kills.is_in(code_.command);
  }

  bool is_handled(const Clue& clue) const {
    if (!clue.top || (clue.rule != nullptr && clue.rule->fatal)) return false;
    const auto& [file, line] = *clue.top;
    return file.starts_with('<') ? file != "<frozen runpy>" && prints_and_goes_on(code_.command)
                                 : is_handled_at(source_of(file), line);
  }

  const std::string& source_of(const std::string& path) const {
    constexpr std::size_t kMostFiles = 64;
    const auto [entry, is_new] = sources_.try_emplace(path);
    if (is_new && code_.read && sources_.size() <= kMostFiles) entry->second = code_.read(path).value_or("");
    return entry->second;
  }

  bool went_on(const OutputEnd& end, const Clue& clue, Seriousness seriousness) const {
    const ScannedLog& scanned = end.scanned();
    const std::int64_t lines = scanned.end.ordinary_lines - clue.last.ordinary_lines;
    if (end.tests_passed_after(clue)) return true;
    if (seriousness == Seriousness::error) {
      return lines > 0 || (scanned.is_finished() && !clue.has_traceback());
    }
    const auto time = end.last_printed_at() - clue.last.time;
    // Steps that go through a pipe can arrive after a later error that went straight to standard error.
    if (steps_may_lag_ && time < kTimeToExit) return false;
    return scanned.end.steps - clue.last.steps >= kStepsOfGoingOn || lines > kLinesOfGoingOn ||
           (lines > 0 && time > kTimeOfGoingOn);
  }

  // Often only one rank prints steps. The output of the others then ends with whatever they printed at start-up.
  bool went_on_in_silence(const Suspect& suspect) const {
    const auto [first, last] = recovered_in_.equal_range(suspect.clue->message);
    const bool is_quiet = suspect.end->scanned().progress.steps() == 0;
    if (is_quiet && std::any_of(first, last, [&](const auto& entry) { return entry.second != suspect.end; }))
      return true;
    const Time at = suspect.clue->last.time;
    if (suspect.seriousness == Seriousness::error) return is_quiet && last_step_at_ > at;
    return std::min(last_step_at_, suspect.end->exit().time) - at > kTimeToExit;
  }

  const OutputEnds& ends_;
  const AttemptFacts& known_;
  const JobCode& code_;
  bool steps_may_lag_ = false;
  Time last_step_at_;
  std::vector<Suspect> suspects_;
  std::multimap<std::string, const OutputEnd*> recovered_in_;  // The key is the clue's message.
  mutable std::map<std::string, std::string> sources_;
};

ProcessId process_of(const Event& exit) { return {exit.node, std::get<ProcessExited>(exit.fact).rank}; }

}  // namespace

HiddenFailures hidden_failures(const AttemptFacts& known, const JobCode& code, const LogSource& log,
                               const RuleBook& rules) {
  OutputEnds ends;
  for (const Event& event : known.events) {
    const auto* exited = std::get_if<ProcessExited>(&event.fact);
    if (event.kind() == EventKind::stopping || (exited != nullptr && !exited->status.ok())) return {};
    if (exited != nullptr) ends.try_emplace(process_of(event), event, rules);
  }
  if (ends.empty() || !known.lost_nodes.empty()) return {};
  // This runs for every passing job, so only the end of each output is scanned, and less of each if there are many.
  const auto most_lines = std::clamp<std::int64_t>(200'000 / std::ssize(ends), 300, 5000);
  log([&](const logs::Line& line) {
    if (const auto end = find_process(ends, line); !line.is_note && end != ends.end()) end->second.count_line();
  });
  log([&](const logs::Line& line) {
    if (const auto end = find_process(ends, line); !line.is_note && end != ends.end())
      end->second.add(line, most_lines);
  });
  for (auto& [id, end] : ends) end.finish();
  return EndReview(ends, known, code).failures();
}

Diagnosis diagnose(const HiddenFailures& hidden, AttemptFacts known, const LogSource& log, const RuleBook& rules) {
  if (hidden.exits.empty()) {
    const bool is_only_loss = hidden.loss && known.findings.empty();
    if (is_only_loss) known.findings.push_back({.message = hidden.loss->message});
    Diagnosis diagnosis = diagnose(known, log, rules);
    if (is_only_loss && diagnosis.evidence.empty()) {
      diagnosis.evidence = hidden.loss->evidence;
      diagnosis.advice = rules.advice_for(Category::numerics);
    }
    return diagnosis;
  }
  std::map<ProcessId, const Event*> failed;
  for (const Event& exit : hidden.exits) failed[process_of(exit)] = &exit;
  for (Event& event : known.events) {
    if (event.kind() == EventKind::process_exited && failed.contains(process_of(event)))
      event = *failed.at(process_of(event));
  }
  // Only the failed processes' lines are scanned. Later output of the others would look like a recovery.
  const auto own_lines = [&](const logs::LineVisitor& visit) {
    log([&](const logs::Line& line) {
      if (line.is_note || find_process(failed, line) != failed.end()) visit(line);
    });
  };
  Diagnosis diagnosis = diagnose(known, own_lines, rules);
  diagnosis.advice += " The command exited 0 all the same, as one does behind a pipe, a `wait` or a handler.";
  return diagnosis;
}

}  // namespace meshci::triage
