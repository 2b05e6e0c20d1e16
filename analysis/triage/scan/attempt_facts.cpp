#include "analysis/triage/scan/attempt_facts.h"

#include <algorithm>
#include <csignal>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/triage/scan/scanner.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

using namespace std::chrono_literals;

// Nothing unless the engine itself ended the job.
std::optional<Category> category_of(EndReason reason) {
  constexpr std::pair<EndReason, Category> kCategories[] = {
      {EndReason::cancelled, Category::cancelled},    {EndReason::preempted, Category::preempted},
      {EndReason::time_limit, Category::time_limit},  {EndReason::deadline, Category::time_limit},
      {EndReason::out_of_memory, Category::host_oom}, {EndReason::node_failure, Category::node_failure},
  };
  for (const auto& [one, category] : kCategories) {
    if (one == reason) return category;
  }
  return std::nullopt;
}

Clue external_clue(Category category, std::string message, std::vector<Evidence> evidence = {}) {
  return {.role = Role::external, .category = category, .message = std::move(message), .evidence = std::move(evidence)};
}

class AttemptScanner {
 public:
  AttemptScanner(const AttemptFacts& known, const RuleBook& rules)
      : known_(known),
        rules_(rules),
        stop_(first_stop(known.events)),
        stopped_at_(times_of_stop(known, stop_)),
        scanner_(rules, RankMap(known.nodes, known.ranks_per_node, known.hosts), stopped_at_) {
    for (const Event& event : known.events) {
      if (event.log_line > 0) event_at_line_[event.log_line] = &event;
    }
  }

  void add(const logs::Line& line) {
    if (!line.is_note) return scanner_.add(line);
    const auto told = event_at_line_.find(line.number);
    if (told == event_at_line_.end()) return;
    add_event(*told->second, {line.number, std::string(line.text)});
    event_at_line_.erase(told);
  }

  ScannedLog finish() && {
    // Add the events that had no note: a clean exit has none, and a damaged log may have lost some.
    for (const Event& event : known_.events) {
      if (event.log_line == 0 || event_at_line_.contains(event.log_line)) add_event(event, {});
    }
    for (const KernelMessage& message : known_.kernel_messages) add_kernel_message(message);
    add_ending();
    ScannedLog scanned = std::move(scanner_).finish();
    add_oom_kills(scanned.clues);
    for (const auto& [key, value] : known_.settings) scanned.settings[key] = value;
    return scanned;
  }

 private:
  static const Event* first_stop(const std::vector<Event>& events) {
    const Event* first = nullptr;
    for (const Event& event : events) {
      if (event.kind() == EventKind::stopping && (first == nullptr || event.time < first->time)) first = &event;
    }
    return first;
  }

  // Returns when each node was stopped. After a rank's failure each node's own time is used, since a slow clock on
  // another node would put the stop before its cause.
  static std::map<int, Time> times_of_stop(const AttemptFacts& known, const Event* first) {
    std::map<int, Time> times;
    if (first == nullptr) return times;
    if (std::get<Stopping>(first->fact).reason == StopReason::peer_failed && known.lost_nodes.empty()) {
      for (const Event& event : known.events) {
        if (event.kind() == EventKind::stopping) times.try_emplace(event.node, event.time);
      }
      return times;
    }
    for (int node = 0; node < known.nodes; ++node) times[node] = first->time;
    return times;
  }

  void add_event(const Event& event, const Evidence& note) {
    last_time_ = std::max(last_time_, event.time);
    if (const auto* exited = std::get_if<ProcessExited>(&event.fact)) {
      const bool is_late = stopped_at_.contains(event.node) && event.time > stopped_at_.at(event.node);
      scanner_.add({.role = Role::exit,
                    .category = Category::unknown,
                    .origin = {.rank = exited->rank, .task = event.node},
                    .evidence = {note},
                    .exit = exited->status,
                    .stopped = exited->stopped || is_late,
                    .is_task = !exited->rank},
                   event.time);
    }
    if (event.kind() == EventKind::oom_kill) oom_kills_.push_back({event.node, event.time, note});
    if (&event == stop_) stop_note_ = note;
  }

  void add_kernel_message(const KernelMessage& message) {
    const std::string text = logs::shortened(logs::plain_text(message.text), 500);
    const auto match = rules_.match_error(text, "");
    if (!match) return;
    const Rule& rule = *match->rule;
    const Evidence evidence{0, "kernel: " + text};
    if (rule.category == Category::host_oom) return oom_kills_.push_back({message.node, message.time, evidence});
    // The kernel also logs an Xid for a program's own illegal access, which the log tells better.
    if (rule.role != Role::cause || (rule.category != Category::gpu_hardware && rule.category != Category::network))
      return;
    scanner_.add({.rule = &rule,
                  .category = rule.category,
                  .origin = {.task = message.node},
                  .message = text,
                  .gist = std::string(match->text),
                  .evidence = {evidence},
                  .fatal = true},
                 std::min(message.time, stop_ != nullptr ? stop_->time : message.time));
  }

  void add_ending() {
    const auto add = [&](Clue clue) {
      clue.evidence.push_back(stop_note_);
      scanner_.add(std::move(clue), stop_ != nullptr ? stop_->time : last_time_ + 1h);
    };
    // A node that dies stalls the rest, and the engine can take five minutes to say so.
    if (known_.stall && known_.lost_nodes.empty()) {
      Clue clue = external_clue(Category::watchdog_timeout, known_.stall->summary, known_.stall->evidence);
      clue.gist = "no progress";
      clue.blamed = known_.stall->ranks;
      return add(std::move(clue));
    }
    const auto reason = stop_ != nullptr ? std::optional(std::get<Stopping>(stop_->fact).reason) : std::nullopt;
    const auto category = category_of(known_.ending.reason);
    // meshci itself cancels a job that its agents have failed to stop.
    const bool is_own_doing = category == Category::cancelled && reason && reason != StopReason::agent_signalled;
    if (category && !is_own_doing) {
      add(external_clue(*category, known_.ending.summary, {{0, known_.ending.evidence}}));
      if (category != Category::host_oom) return;
    }
    if (!known_.lost_nodes.empty()) {
      const bool are_many = known_.lost_nodes.size() > 1;
      Clue clue =
          external_clue(Category::node_failure,
                        fmt::format("the agent{0} of node{0} {1} ended before {2} ranks did{3}{4}", are_many ? "s" : "",
                                    fmt::join(known_.lost_nodes, ", "), are_many ? "their" : "its",
                                    known_.lost_detail.empty() ? "" : ": ", known_.lost_detail));
      clue.gist = "an agent ended before its ranks";
      add(std::move(clue));
    } else if (reason == StopReason::time_limit) {
      add(external_clue(Category::time_limit,
                        fmt::format("still running at its time limit of {}", to_short_text(known_.time_limit))));
    } else if (reason == StopReason::agent_signalled) {
      add(external_clue(Category::node_failure, "something outside meshci told an agent to end"));
    }
  }

  // The kernel's count of OOM kills covers the whole machine, so it is used only beside a process that died of SIGKILL.
  void add_oom_kills(std::vector<Clue>& clues) const {
    for (std::size_t index = 0; index < clues.size(); ++index) {
      Clue& clue = clues[index];
      if (!clue.tells_of_sigkill() && (clue.role != Role::exit || clue.stopped || clue.fatal_signal() != SIGKILL))
        continue;
      // A large process takes a while to give its memory back, and a launcher a while to report it.
      const auto kill = std::ranges::find_if(oom_kills_, [&](const OomKill& one) {
        return one.node == clue.origin.task && one.time > clue.first.time - 60s && one.time < clue.first.time + 1s;
      });
      if (kill == oom_kills_.end()) {
        if (clue.tells_of_sigkill()) clue.category = Category::unknown;
        continue;
      }
      Clue found = external_clue(Category::host_oom, "killed by the kernel for lack of host memory",
                                 {kill->evidence, clue.evidence.back()});
      found.origin = clue.origin;
      found.first = found.last = clue.first;
      found.first.time = std::min(kill->time, clue.first.time);
      found.after_step = clue.after_step;
      clues.insert(clues.begin() + static_cast<std::ptrdiff_t>(index++), std::move(found));
    }
  }

  struct OomKill {
    int node = 0;
    Time time;
    Evidence evidence;
  };

  const AttemptFacts& known_;
  const RuleBook& rules_;
  const Event* stop_;
  std::map<int, Time> stopped_at_;
  Scanner scanner_;
  // The events whose notes have not been reached yet, by the note's line.
  std::map<std::int64_t, const Event*> event_at_line_;
  std::vector<OomKill> oom_kills_;
  Evidence stop_note_;
  Time last_time_;
};

}  // namespace

ScannedLog scan_attempt(const AttemptFacts& facts, const LogSource& log, const RuleBook& rules) {
  AttemptScanner scanner(facts, rules);
  std::string start;
  log([&](const logs::Line& line) {
    scanner.add(line);
    if (start.size() < kStartBytes) start.append(line.text.substr(0, kStartBytes - start.size())).push_back('\n');
  });
  ScannedLog scanned = std::move(scanner).finish();
  scanned.start = std::move(start);
  return scanned;
}

}  // namespace meshci::triage
