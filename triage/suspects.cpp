#include "triage/suspects.h"

#include <algorithm>
#include <csignal>

#include <fmt/core.h>

#include "logs/steps.h"
#include "logs/text.h"

namespace meshci::triage {
namespace {

using namespace std::chrono_literals;
using Kind = Suspect::Kind;

// How many ordinary lines may follow an error that a process then died of, and one that it then hung on.
constexpr std::int64_t kLinesBeforeDeath = 200;
constexpr std::int64_t kLinesBeforeHang = 8;
// A process that exits this soon after an error died of it, whatever other ranks have printed meanwhile.
constexpr auto kAtOnce = 300ms;

// A shell reports a child's death by a signal as 128 plus its number.
int fatal_signal(ExitStatus status) {
  const int signal = status.signal != 0 ? status.signal : status.code - 128;
  const auto signals = {SIGKILL, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  return std::ranges::count(signals, signal) > 0 ? signal : 0;
}

class Inquiry {
 public:
  Inquiry(const Transcript& transcript, const std::vector<Event>& events, const RuleBook& rules)
      : transcript_(transcript), events_(events), rules_(rules), speakers_(transcript.speakers) {
    for (const Event& event : events) {
      if (const auto* exited = std::get_if<ProcessExited>(&event.fact)) {
        speakers_[{event.node, exited->rank}].exit = {exited->status, exited->stopped, event.time, note_of(event)};
      }
    }
  }

  std::vector<Suspect> suspects() {
    for (const auto& [speaker, testimony] : speakers_) question(speaker, testimony);
    add_non_finite_loss();
    return std::move(suspects_);
  }

 private:
  Evidence note_of(const Event& event) const {
    const auto note = transcript_.notes.find(event.log_line);
    return note == transcript_.notes.end() ? Evidence{} : Evidence{note->first, note->second};
  }

  // A rank under a launcher that says nothing of it shares the launcher's end.
  std::optional<Exit> exit_of(const Speaker& speaker, const Testimony& testimony) const {
    const auto node = speakers_.find({speaker.node, std::nullopt});
    return testimony.exit || node == speakers_.end() ? testimony.exit : node->second.exit;
  }

  // The ranks under this node's launcher of which `test` holds.
  template <class Test>
  std::vector<int> ranks_on(int node, Test test) const {
    std::vector<int> ranks;
    for (auto at = speakers_.lower_bound({node, 0}); at != speakers_.end() && at->first.node == node; ++at) {
      if (test(at->second)) ranks.push_back(*at->first.rank);
    }
    return ranks;
  }

  // An error with no rank before it is that of the ranks which torchrun saw fail without a word.
  std::vector<int> ranks_of(const Speaker& speaker) const {
    if (speaker.rank) return {*speaker.rank};
    return ranks_on(speaker.node, [](const Testimony& rank) {
      return rank.exit && !rank.exit->stopped && !rank.cause && !rank.timeout && !rank.lost_peer;
    });
  }

  void add(Kind kind, const Speaker& speaker, const Clue& clue, const std::optional<Exit>& exit) {
    const Category category = clue.rule != nullptr ? clue.rule->category : Category::code_error;
    Diagnosis diagnosis{category, ranks_of(speaker), clue.summary,
                        clue.rule != nullptr ? clue.rule->advice : rules_.advice_for(category), clue.evidence};
    if (clue.rule != nullptr && clue.rule->blames_named) diagnosis.ranks = clue.named_ranks;
    if (exit && !exit->stopped) diagnosis.evidence.push_back(exit->evidence);
    suspects_.push_back({kind, clue.time, std::move(diagnosis)});
  }

  // What the job has outlived says nothing of its end.
  void forget_what_was_survived(Testimony& said, const std::optional<Exit>& exit) const {
    const bool died = exit && !exit->stopped;
    for (std::optional<Clue>* held : {&said.cause, &said.timeout, &said.lost_peer}) {
      if (!*held || (died && exit->time - (*held)->time < kAtOnce)) continue;
      const Clue& clue = **held;
      // Python can take seconds to exit after a traceback, and ranks that do not wait for each other go on meanwhile.
      const bool was_fatal =
          died && exit->status.code == 1 && clue.has_traceback && said.lines - clue.lines_before <= kLinesBeforeHang;
      if (clue.own_step_followed || (transcript_.went_on_after(clue) && !was_fatal)) held->reset();
    }
  }

  void question(const Speaker& speaker, Testimony said) {
    const auto exit = exit_of(speaker, said);
    if (exit && exit->status.ok() && !exit->stopped) return;
    forget_what_was_survived(said, exit);
    if (said.timeout) add(Kind::timeout, speaker, *said.timeout, exit);
    if (said.lost_peer) add(Kind::lost_peer, speaker, *said.lost_peer, exit);

    const bool died = exit && !exit->stopped;
    const int signal = died ? fatal_signal(exit->status) : 0;
    if (signal == SIGKILL && add_oom_kill(speaker, exit->time, exit->evidence)) return;
    if (said.cause && add_cause(speaker, said, exit, signal)) return;
    // A rank that has complained of its peers goes on to exit or abort. It does not crash for that reason.
    const bool has_symptom = said.timeout || (said.lost_peer && (signal == 0 || signal == SIGABRT));
    if (died && said.exit && !has_symptom && !is_explained_by_others(speaker)) add_exit(speaker, said, *exit);
  }

  // Returns whether the cause accounts for the speaker's end.
  bool add_cause(const Speaker& speaker, const Testimony& said, const std::optional<Exit>& exit, int signal) {
    const Clue& cause = *said.cause;
    // A symptom brings its own stack of lines, which is no sign that the rank got over the cause.
    std::int64_t lines_until = said.lines;
    bool symptom_followed = false;
    for (const auto* symptom : {&said.timeout, &said.lost_peer}) {
      if (!*symptom || (*symptom)->time < cause.time) continue;
      lines_until = std::min(lines_until, (*symptom)->lines_before);
      symptom_followed = true;
    }
    const std::int64_t lines_after = lines_until - cause.lines_before;
    // An uncaught C++ exception prints its message and aborts. The other signals give no warning.
    const std::int64_t most_lines = signal == 0 || signal == SIGABRT ? kLinesBeforeDeath : kLinesBeforeHang;
    // No exception ends in SIGKILL, but a report of an OOM kill goes with one.
    const bool fits_the_end = signal != SIGKILL || cause.rule != nullptr;
    if (exit && !exit->stopped && !symptom_followed && fits_the_end && lines_after <= most_lines) {
      const bool tells_of_kill = cause.rule != nullptr && cause.rule->tells_of_sigkill;
      if (tells_of_kill && add_oom_kill(speaker, cause.time, cause.evidence.back())) return true;
      add(cause.rule != nullptr ? Kind::known : Kind::exception, speaker, cause, exit);
      return true;
    }
    if (cause.has_traceback && lines_after <= kLinesBeforeHang) add(Kind::lingering, speaker, cause, exit);
    return false;
  }

  // A launcher fails because its ranks did, and a rank's error may have come out as the launcher's.
  bool is_explained_by_others(const Speaker& speaker) const {
    const auto has_clue = [](const Testimony& said) { return said.cause || said.timeout || said.lost_peer; };
    if (!speaker.rank) {
      return !ranks_on(speaker.node, [&](const Testimony& rank) { return rank.exit || has_clue(rank); }).empty();
    }
    const auto node = speakers_.find({speaker.node, std::nullopt});
    return node != speakers_.end() && has_clue(node->second) && fatal_signal(speakers_.at(speaker).exit->status) == 0;
  }

  // SIGKILL alone proves nothing: launchers and people send it too.
  bool add_oom_kill(const Speaker& speaker, Time time, const Evidence& evidence) {
    // A large process takes a while to give its memory back, and a launcher a while to report it.
    const auto kill = std::ranges::find_if(events_, [&](const Event& event) {
      return event.kind() == EventKind::oom_kill && event.node == speaker.node && event.time > time - 60s &&
             event.time < time + 1s;
    });
    if (kill == events_.end()) return false;
    suspects_.push_back({Kind::known,
                         std::min(kill->time, time),
                         {Category::host_oom,
                          ranks_of(speaker),
                          "killed by the kernel for lack of host memory",
                          rules_.advice_for(Category::host_oom),
                          {note_of(*kill), evidence}}});
    return true;
  }

  void add_exit(const Speaker& speaker, const Testimony& said, const Exit& exit) {
    const int signal = fatal_signal(exit.status);
    const Category category = signal == 0 || signal == SIGKILL ? Category::unknown : Category::crash;
    const std::string how = logs::describe(signal != 0 ? ExitStatus{.signal = signal} : exit.status);
    Diagnosis diagnosis{category,
                        ranks_of(speaker),
                        fmt::format("the process {}", how),
                        rules_.advice_for(category),
                        {said.last_lines.begin(), said.last_lines.end()}};
    const std::string& last_words = said.last_lines.back().text;
    if (signal == SIGKILL) {
      diagnosis.summary += ", with no sign that memory ran out";
      diagnosis.advice =
          "meshci did not send it. Look for a person, a script or a memory watchdog such as systemd-oomd that did.";
    } else if (signal == 0 && !last_words.empty() && !logs::parse_step(last_words)) {
      diagnosis.summary += " after printing: " + logs::shortened(last_words, 150);
    }
    diagnosis.evidence.push_back(exit.evidence);
    suspects_.push_back({signal == SIGKILL ? Kind::known : Kind::exit, exit.time, std::move(diagnosis)});
  }

  // A printed loss is usually reduced over all ranks. It points at a rank only if another's was still finite.
  void add_non_finite_loss() {
    const Testimony* first = nullptr;
    for (const auto& [speaker, said] : speakers_) {
      if (!said.non_finite_loss) continue;
      if (first == nullptr || said.first_non_finite_step < first->first_non_finite_step) first = &said;
    }
    if (first == nullptr) return;
    std::vector<int> ranks;
    bool another_was_finite = false;
    for (const auto& [speaker, said] : speakers_) {
      const bool is_first = said.non_finite_loss && said.first_non_finite_step == first->first_non_finite_step;
      if (is_first && speaker.rank) ranks.push_back(*speaker.rank);
      if (!is_first && said.printed_loss && said.last_step >= first->first_non_finite_step) another_was_finite = true;
    }
    const Clue& clue = *first->non_finite_loss;
    suspects_.push_back({Kind::known,
                         clue.time,
                         {Category::numerics, another_was_finite ? ranks : std::vector<int>(), clue.summary,
                          rules_.advice_for(Category::numerics), clue.evidence}});
  }

  const Transcript& transcript_;
  const std::vector<Event>& events_;
  const RuleBook& rules_;
  std::map<Speaker, Testimony> speakers_;  // With the exits that the agents saw.
  std::vector<Suspect> suspects_;
};

}  // namespace

std::vector<Suspect> suspects_in(const Transcript& transcript, const std::vector<Event>& events,
                                 const RuleBook& rules) {
  return Inquiry(transcript, events, rules).suspects();
}

}  // namespace meshci::triage
