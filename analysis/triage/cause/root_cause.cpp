#include <algorithm>
#include <csignal>
#include <set>

#include "analysis/triage/cause/stages.h"
#include "analysis/triage/rules/pattern.h"

namespace meshci::triage {
namespace {

using namespace std::chrono_literals;

// Pipes, launchers and clocks blur the order of failures that are this close, so the kind of evidence decides instead.
constexpr auto kSameMoment = 300ms;
// The peers of a killed rank can notice before its agent does, but only just.
constexpr auto kSameInstant = 100ms;
// These count ordinary lines, and say how near a handled error must be to a fatal one to be its reason.
constexpr std::int64_t kNear = 10;
constexpr std::int64_t kNext = 3;

// Returns whether the clue says what went wrong in its own process.
bool is_failure(const Clue& clue) {
  return clue.role == Role::cause || (clue.role == Role::vague && !clue.lacks_detail());
}

bool is_oom_kill(const Clue& clue) { return clue.is_external(Category::host_oom); }

bool is_kill(const Clue& clue) {
  return (clue.role == Role::exit && !clue.stopped && clue.fatal_signal() == SIGKILL && clue.origin.rank) ||
         clue.tells_of_sigkill();
}

// Returns whether `error`, which may not have been fatal, is the reason for `end`.
bool explains(const Clue& error, const Clue& end) {
  const std::int64_t lines = lines_between(error, end);
  if (end.role == Role::exit) {
    return end.fatal_signal() == 0 || (end.fatal_signal() == SIGABRT && lines <= kNear) ||
           (error.is_resource_fault() && lines <= kNext &&
            (end.fatal_signal() != SIGKILL || error.category == Category::host_oom));
  }
  if (end.role == Role::external || end.role == Role::teardown || end.lacks_detail()) return true;
  if (end.role == Role::symptom)
    return error.has_traceback() || error.is_resource_fault() ||
           (!end.is_timeout() && error.is_known() && lines <= kNext);
  // A process that prints one traceback and dies of another had dealt with the first.
  if (error.has_traceback() && error.origin.rank && error.origin.rank == end.origin.rank && end.role == Role::cause)
    return false;
  if (error.is_resource_fault()) {
    if (end.is_resource_fault()) return end.category == Category::cuda_error && error.category != end.category;
    return !end.is_known() ||
           (lines <= kNext && end.category != Category::import_error && end.category != Category::environment);
  }
  if (end.is_specific()) return false;
  if (end.role == Role::vague) return error.is_known() || (error.has_traceback() && end.category == Category::crash);
  return error.is_known() && lines <= (error.has_traceback() ? kNear : 0);
}

class RootCauseSearch {
 public:
  RootCauseSearch(const Episode& episode, bool is_timed) : is_timed_(is_timed) {
    for (const Clue& clue : episode.clues) {
      clues_.push_back(&clue);
      if (clue.role == Role::exit && clue.origin.local) has_table_ = true;
      if (is_kill(clue)) has_kill_ = true;
      if (clue.role == Role::exit || clue.role == Role::teardown || clue.role == Role::external || clue.lacks_detail())
        continue;
      const auto rank = clue.origin.rank ? clue.origin.rank : clue.stated_rank;
      if (clue.role != Role::symptom && !clue.fatal) continue;
      if (rank) explained_ranks_.insert(*rank);
      if (!rank) has_unranked_explanation_ = true;
      if (clue.is_collective_timeout() && rank) timed_out_.insert(*rank);
    }

    discard_announced();
    discard_consequences();
  }

  const Clue* root() const {
    const Clue* end = first_own_failure();
    if (const Clue* outside = outside_cause(end)) return outside;
    if (end == nullptr) end = ending();
    const Clue* reason = reason_for(end);
    if (reason != nullptr && !reason->lacks_detail()) return reason;
    if (const Clue* wait = unended_wait(end)) return wait;
    return reason != nullptr ? reason : end;
  }

 private:
  template <class Test>
  const Clue* first(Test test) const {
    const auto found = std::ranges::find_if(clues_, [&](const Clue* clue) { return test(*clue); });
    return found == clues_.end() ? nullptr : *found;
  }

  const Clue* first_external(Category category) const {
    return first([=](const Clue& clue) { return clue.is_external(category); });
  }

  // A wait is the cause if the job was still in it when its log ended, or when something ran out of patience.
  const Clue* unended_wait(const Clue* end) const {
    return first([&](const Clue& clue) {
      if (clue.role != Role::waiting) return false;
      if (end == nullptr || end->category == Category::time_limit) return true;
      // meshci knows of its own stops, and of a stall it knows the ranks too.
      return is_timed_ ? end->is_external(Category::watchdog_timeout) && clue.category != end->category
                       : end->category == Category::cancelled;
    });
  }

  // Drops the errors that a rule says its own line leads to. Buffers can put them before that line.
  void discard_announced() {
    std::set<const Rule*> rules;
    for (const Clue* clue : clues_) {
      if (clue->rule != nullptr && !clue->rule->leads_to.empty()) rules.insert(clue->rule);
    }
    for (const Rule* rule : rules) {
      const Pattern follows(rule->leads_to);
      std::erase_if(clues_, [&](const Clue* clue) { return clue->rule != rule && follows.is_in(clue->message); });
    }
  }

  // Once a job is stopped or a collective times out, ranks are killed and abort, and none of that is a cause.
  void discard_consequences() {
    const auto is_hardware = [](const Clue* clue) { return clue->category == Category::gpu_hardware; };
    if (const Clue* stop = first([](const Clue& clue) { return clue.role == Role::external && !is_oom_kill(clue); })) {
      std::erase_if(
          clues_, [&](const Clue* clue) { return clue > stop && clue->role != Role::external && !is_hardware(clue); });
    }
    const Clue* timeout = first([](const Clue& clue) { return clue.is_timeout(); });
    if (timeout == nullptr) return;
    std::erase_if(clues_, [&](const Clue* clue) {
      if (clue <= timeout || clue->role == Role::external || clue->role == Role::symptom || is_hardware(clue))
        return false;
      // Output is not in order between ranks, so the rank that the others waited for may yet say why.
      const bool is_awaited = clue->origin.rank && !timed_out_.empty() && !timed_out_.contains(*clue->origin.rank);
      const bool is_alone = is_awaited && std::ssize(timed_out_) == std::max(*timed_out_.rbegin(), *clue->origin.rank);
      const bool tells = clue->is_known()
                             ? is_timed_ || is_awaited || (timeout->speaks_for_all() && clue->is_resource_fault())
                             : !is_timed_ && is_alone && clue->role == Role::cause;
      return !tells || clue->category == Category::crash || !is_same_moment(*timeout, *clue, is_timed_);
    });
  }

  // Returns whether a process failed with no clue that says why.
  bool is_silent_exit(const Clue& exit) const {
    if (!exit.is_failed_exit()) return false;
    // A rank that has lost its peers exits or aborts. Any other signal is a failure of its own.
    if (const int signal = exit.fatal_signal(); signal != 0 && signal != SIGABRT) return true;
    if (exit.origin.rank) return !has_unranked_explanation_ && !explained_ranks_.contains(*exit.origin.rank);
    // A launcher fails because its ranks did.
    const Clue* more_exact = first(
        [](const Clue& other) { return other.is_failed_exit() && (other.origin.rank || other.fatal_signal() != 0); });
    return !has_unranked_explanation_ && explained_ranks_.empty() && (more_exact == nullptr || more_exact == &exit);
  }

  // Returns whether a later failure says more than `earliest`, and is not known to follow from it.
  bool outranks(const Clue& later, const Clue& earliest) const {
    // A peer's failure cannot cause a SIGKILL so quickly.
    if (later.role == Role::exit) {
      return is_timed_ && is_silent_exit(later) && later.fatal_signal() == SIGKILL &&
             later.first.time - earliest.first.time < kSameInstant;
    }
    if (earliest.role == Role::vague) return later.is_specific();  // A wrapper comes before its inner error.
    // A launcher can report an exit before it prints the reason.
    if (earliest.role == Role::exit && !is_timed_) {
      return is_failure(later) && (later.fatal || later.has_traceback()) &&
             (earliest.fatal_signal() == 0 || earliest.fatal_signal() == SIGABRT);
    }
    const bool is_other_rank = later.origin.rank && earliest.origin.rank && later.origin.rank != earliest.origin.rank;
    return later.is_specific() && later.fatal && earliest.category != Category::crash &&
           (is_timed_ || (is_other_rank && later.is_resource_fault())) && is_same_moment(earliest, later, is_timed_);
  }

  const Clue* first_own_failure() const {
    const Clue* earliest =
        first([&](const Clue& clue) { return (is_failure(clue) && clue.fatal) || is_silent_exit(clue); });
    if (earliest == nullptr || (earliest->is_specific())) return earliest;
    const Clue* better = first([&](const Clue& clue) { return &clue > earliest && outranks(clue, *earliest); });
    return better != nullptr ? better : earliest;
  }

  bool is_decisive(const Clue& oom_kill, const Clue* own) const {
    if (is_timed_)
      return own == nullptr || own->role == Role::exit || own->is_known() || own > &oom_kill ||
             is_same_moment(*own, oom_kill, true);
    // Slurm counts a kill anywhere in the step. If every rank is known to have ended otherwise, it killed none of them.
    const Clue* other =
        own != nullptr && own->role != Role::exit ? own : first([](const Clue& clue) { return clue.is_timeout(); });
    return other == nullptr || other > &oom_kill || has_kill_ || !has_table_;
  }

  // Finds a cause that the kernel or Slurm reported. Such reports come late, but explain most errors of the ranks.
  const Clue* outside_cause(const Clue* own) const {
    const auto may_follow = {Category::crash, Category::cuda_error, Category::network, Category::environment};
    if (own != nullptr && own->is_known() && !is_kill(*own) && std::ranges::count(may_follow, own->category) == 0)
      return nullptr;
    if (const Clue* broken = first(
            [](const Clue& clue) { return clue.role == Role::cause && clue.category == Category::gpu_hardware; })) {
      return broken;
    }
    if (const Clue* kill = first(is_oom_kill); kill != nullptr && is_decisive(*kill, own)) return kill;
    const bool is_telling = own != nullptr && own->role != Role::exit && own->category != Category::network;
    return is_telling ? nullptr : first_external(Category::node_failure);
  }

  // Chooses the clue to report when no rank failed by itself. The candidates go from most to least informative.
  const Clue* ending() const {
    const auto lost_peer = [](const Clue& clue) { return clue.role == Role::symptom; };
    const auto fatal = [](auto test) { return [test](const Clue& clue) { return clue.fatal && test(clue); }; };
    const auto teardown = [](const Clue& clue) {
      return clue.role == Role::teardown && clue.category != Category::unknown;
    };
    for (const Clue* found : {
             // A link that breaks makes the ranks time out. Their tracebacks are too long to be sure of their order.
             first([](const Clue& clue) {
               return clue.is_timeout() ||
                      (clue.role == Role::symptom && clue.fatal && clue.rule != nullptr && clue.rule->fatal);
             }),
             first_external(Category::watchdog_timeout),
             first_external(Category::preempted),
             first(fatal(lost_peer)),
             first_external(Category::time_limit),
             first([](const Clue& clue) { return clue.role == Role::external; }),
             first([](const Clue& clue) {
               return clue.role == Role::teardown && clue.category == Category::watchdog_timeout;
             }),
             first(lost_peer),

             first(fatal([](const Clue& clue) { return clue.lacks_detail(); })),
             first(teardown),
             first([](const Clue& clue) { return clue.role == Role::exit && !clue.exit.ok(); }),
             first([](const Clue& clue) { return clue.role == Role::teardown; }),
         }) {
      if (found != nullptr) return found;
    }
    return nullptr;
  }

  // Finds an error that was only logged, and that `end` follows from.
  const Clue* reason_for(const Clue* end) const {
    const bool says_nothing = end == nullptr || end->lacks_detail() || end->role == Role::teardown ||
                              (end->role == Role::exit && end->fatal_signal() == 0);
    const auto fits = [&](const Clue& clue) {
      if (!is_failure(clue) || clue.fatal) return false;
      const bool is_inner =
          end != nullptr && end->role == Role::symptom && !end->is_timeout() && clue.is_resource_fault();
      return end == nullptr || ((&clue < end || says_nothing || is_inner) && explains(clue, *end));
    };
    // A resource fault is the likeliest reason, then a traceback, and then a single line.
    if (const Clue* found = first([&](const Clue& clue) { return fits(clue) && clue.is_resource_fault(); }))
      return found;
    if (const Clue* found =
            first([&](const Clue& clue) { return fits(clue) && clue.has_traceback() && clue.is_known(); }))
      return found;
    if (const Clue* found = first([&](const Clue& clue) { return fits(clue) && clue.has_traceback(); })) return found;
    if (const Clue* found = first(fits)) return found;
    if (!says_nothing) return nullptr;
    if (const Clue* found = first([](const Clue& clue) { return clue.role == Role::symptom; });
        found != nullptr && !is_timed_)
      return found;
    return end == nullptr ? first([](const Clue& clue) { return clue.lacks_detail(); }) : nullptr;
  }

  bool is_timed_;
  // The episode's clues, without the consequences. They point into one array, so addresses give their order.
  std::vector<const Clue*> clues_;
  std::set<int> explained_ranks_;  // The ranks that said why they ended.
  std::set<int> timed_out_;
  bool has_unranked_explanation_ = false;  // A process of unknown rank said why it ended.
  bool has_table_ = false;                 // A launcher told how its ranks ended.
  bool has_kill_ = false;                  // A rank or its worker died of a SIGKILL that no launcher sent.
};

}  // namespace

bool is_same_moment(const Clue& earlier, const Clue& later, bool is_timed) {
  return is_timed ? later.first.time - earlier.first.time < kSameMoment : lines_between(earlier, later) <= kNear;
}

const Clue* root_cause(const Episode& episode, bool is_timed) { return RootCauseSearch(episode, is_timed).root(); }

}  // namespace meshci::triage
