#include "scheduler/policy/stall.h"

#include <algorithm>

#include "scheduler/policy/moves.h"

namespace meshci::policy {
namespace {

using namespace std::chrono_literals;
using std::chrono::seconds;

// Half of the ten minutes after which PyTorch's watchdog ends a collective.
constexpr seconds kFirstSilence = 5min;
constexpr seconds kFirstStartup = 15min;
constexpr seconds kLeastSilence = 2min;
constexpr seconds kLeastStartup = 5min;
constexpr int kHistoryMargin = 3;
constexpr seconds kStaleEvents = 30s;
// A heartbeat or a logger's occasional lines can go on during a hang. So can an evaluation's, hence the long wait.
constexpr int kSteplessFactor = 10;
constexpr std::int64_t kAdvanceBytes = 1 << 20;
constexpr seconds kLeastAnswerPatience = 1min;

bool is_sign_of_life(const Event& event) {
  const EventKind kind = event.kind();
  return kind == EventKind::process_started || kind == EventKind::output || kind == EventKind::busy ||
         kind == EventKind::process_exited;
}

void lengthen(seconds& longest, Time::duration gap) { longest = std::max(longest, std::chrono::ceil<seconds>(gap)); }

struct Deadline {
  Time at;
  std::string why;
};

Deadline deadline_of(const Pace& pace, const StallLimits& limits) {
  if (!pace.has_stepped) {
    return {*pace.active_at + limits.startup, "no progress for " + to_short_text(limits.startup) + " of start-up"};
  }
  if (pace.advanced_at + limits.stepless < *pace.active_at + limits.silence) {
    return {pace.advanced_at + limits.stepless, "no step for " + to_short_text(limits.stepless)};
  }
  return {*pace.active_at + limits.silence, "no progress for " + to_short_text(limits.silence)};
}

}  // namespace

Pace pace_after(Pace pace, const std::vector<Event>& events, bool stepped, Time now) {
  bool advanced = stepped || !pace.active_at;
  for (const Event& event : events) {
    if (const auto* busy = std::get_if<Busy>(&event.fact)) {
      pace.bytes_moved += busy->file_bytes;
      advanced = advanced || busy->past_cap || pace.bytes_moved >= kAdvanceBytes;
    } else if (const auto* answered = std::get_if<Answered>(&event.fact)) {
      if (pace.asked_at == Time(Time::duration(answered->inquiry.id))) ++pace.answers;
    } else if (event.kind() == EventKind::node_finished) {
      ++pace.finished_nodes;
    }
  }
  if (std::ranges::none_of(events, is_sign_of_life)) return pace;

  // Events that are this old waited for a driver, and that wait must not count as a silence of the job.
  const Time printed_at = std::ranges::find_if(events, is_sign_of_life)->time;
  if (!pace.active_at || printed_at < *pace.active_at - kStaleEvents || now - printed_at < kStaleEvents) {
    lengthen(pace.has_stepped ? pace.longest_silence : pace.longest_startup_silence,
             now - pace.active_at.value_or(now));
    if (pace.has_stepped) lengthen(pace.longest_stepless, now - pace.advanced_at);
  }
  pace.active_at = now;
  pace.has_stepped = pace.has_stepped || stepped;
  if (advanced) {
    pace.advanced_at = now;
    pace.bytes_moved = 0;
  }
  return pace;
}

StallLimits stall_limits(const StallTimeouts& declared, const std::vector<Pace>& history) {
  const auto with_margin = [&](seconds Pace::* length) {
    seconds longest{0};
    for (const Pace& pace : history) longest = std::max(longest, pace.*length);
    return kHistoryMargin * longest;
  };
  // A run that printed no step says nothing of the time between two.
  const bool knows_steps = std::ranges::any_of(history, &Pace::has_stepped);
  const seconds silence = declared.stall.value_or(
      knows_steps ? std::max(kLeastSilence, with_margin(&Pace::longest_silence)) : kFirstSilence);
  const seconds usual_startup =
      history.empty() ? kFirstStartup : std::max(kLeastStartup, with_margin(&Pace::longest_startup_silence));
  return {.startup = declared.startup.value_or(std::max(usual_startup, 2 * silence)),
          .silence = silence,
          .stepless = std::max(kSteplessFactor * silence, with_margin(&Pace::longest_stepless))};
}

bool may_be_stalled(const Pace& pace, const StallTimeouts& declared, Time now) {
  const seconds least =
      pace.has_stepped ? declared.stall.value_or(kLeastSilence) : declared.startup.value_or(kLeastStartup);
  return pace.stopped_at || (pace.active_at && now >= pace.advanced_at + least);
}

StallMove next_stall_move(const Pace& pace, const StallLimits& limits, int nodes, Time now) {
  using Kind = StallMove::Kind;
  if (pace.stopped_at) return {now > *pace.stopped_at + kLongestDumpWait + kAgentPatience ? Kind::kill : Kind::wait};
  if (!pace.active_at) return {};
  const Deadline deadline = deadline_of(pace, limits);
  if (now < deadline.at) return {};
  if (!pace.asked_at || *pace.asked_at < deadline.at) return {Kind::ask, deadline.why};

  // With no answer at all the file system is at fault, or the agents are too old to be asked.
  if (pace.answers == 0) return {};
  const bool all_answered = pace.answers + pace.finished_nodes >= nodes;
  const Time patience_ends = *pace.asked_at + std::max(kLeastAnswerPatience, limits.stepless);
  return {all_answered || now > patience_ends ? Kind::stop : Kind::wait};
}

// The work of all ranks is as good as a step. That of some is only a sign of life, and so is not believed for ever.
std::optional<Pace> pace_after_work(Pace pace, WorkShown work, const StallLimits& limits, Time now) {
  if (work == WorkShown::all) pace.advanced_at = now;
  const seconds longest = pace.has_stepped ? limits.stepless : kSteplessFactor * limits.startup;
  if (work == WorkShown::none || now >= pace.advanced_at + longest) return std::nullopt;
  pace.active_at = now;
  return pace;
}

}  // namespace meshci::policy
