#include <algorithm>
#include <csignal>
#include <map>
#include <ranges>
#include <set>

#include "analysis/triage/cause/stages.h"

namespace meshci::triage {
namespace {

using namespace std::chrono_literals;

// One step may have been under way when an error came. Two more steps mean that the job went on.
constexpr std::int64_t kStepsOfRecovery = 2;
// This many step lines can still be in the buffers of ranks that are being ended.
constexpr std::int64_t kStepsOfBuffers = 8;
// A job that is told to stop may finish a few steps, and buffers empty late. This many more steps mean a new run.
constexpr std::int64_t kStepsOfRestart = 20;

// These say how many ordinary lines can stand between a clue of each kind and the ending that it belongs to.
constexpr std::int64_t kAfterDeath = 200;
constexpr std::int64_t kAfterTraceback = 60;
constexpr std::int64_t kAfterMessage = 25;
constexpr std::int64_t kAfterLastError = 8;
constexpr std::int64_t kAfterLastLine = 4;

// A process that exits this soon after an error died of it, whatever other ranks have printed meanwhile.
constexpr auto kAtOnce = 300ms;

bool is_own_death(const Clue& clue) {
  // A launcher stops the rest only after one has failed.
  if (clue.role == Role::teardown) return clue.category == Category::unknown;
  return clue.role == Role::exit ? clue.is_failed_exit() : clue.fatal && clue.role != Role::external;
}

bool follows(const Mark& earlier, const Mark& later, std::int64_t lines, std::int64_t steps = kStepsOfRecovery) {
  return later.steps - earlier.steps < steps && later.ordinary_lines - earlier.ordinary_lines <= lines;
}

// A traceback does not always show whether it was caught. This marks it as fatal if its process then exits with a
// failure.
void confirm_by_exits(std::vector<Clue>& clues, bool is_timed) {
  std::map<std::pair<std::optional<int>, std::optional<int>>, Clue*> last_errors;
  for (Clue& clue : clues) {
    if (!clue.origin.rank && !is_timed) continue;
    Clue*& said = last_errors[{clue.origin.rank, clue.origin.rank ? std::nullopt : clue.origin.task}];
    if (clue.role == Role::exit) {
      Clue* words = std::exchange(said, nullptr);
      if (words == nullptr || !clue.is_failed_exit()) continue;
      const bool is_at_once = is_timed && clue.first.time - words->last.time < kAtOnce;
      // Python can take seconds to exit, and ranks that do not wait for each other go on meanwhile.
      const bool is_slow =
          clue.exit.code == 1 && words->has_traceback() && clue.own_lines - words->own_lines <= kAfterLastError;
      // An uncaught C++ exception prints its message and aborts. The other signals give no warning.
      const bool fits = clue.fatal_signal() == 0 || clue.fatal_signal() == SIGABRT;
      if (!fits || (!is_at_once && !is_slow)) continue;
      words->fatal = true;
      words->last.steps = clue.first.steps;
      words->last.ordinary_lines = clue.first.ordinary_lines;
    } else if (clue.role == Role::cause || clue.role == Role::symptom ||
               (clue.role == Role::vague && clue.rule != nullptr)) {
      const bool is_aftermath = said != nullptr && said->role == Role::cause &&
                                (clue.role != Role::cause || clue.in_thread) &&
                                follows(said->last, clue.first, kAfterLastError);
      if (!is_aftermath) said = &clue;
    }
  }
}

class EpisodeSearch {
 public:
  EpisodeSearch(std::vector<Clue> clues, const ScannedLog& scanned) : scanned_(scanned), clues_(std::move(clues)) {
    for (Clue& clue : clues_) clue.origin.rank = scanned.rank_map.rank_of(clue.origin);
    confirm_by_exits(clues_, scanned.rank_map.is_pipeline());
    forget_those_that_passed();
    find_deaths();
  }

  Episode episode() && {
    std::vector<bool> is_in;
    std::ranges::transform(clues_, std::back_inserter(is_in), [this](const Clue& clue) { return belongs(clue); });
    Episode found;
    for (std::size_t index = 0; index < clues_.size(); ++index)
      (is_in[index] ? found.clues : found.survived).push_back(std::move(clues_[index]));
    std::ranges::stable_sort(found.clues, {}, [](const Clue& clue) { return clue.first.time; });
    return found;
  }

 private:
  void forget_those_that_passed() {
    std::set<int> ranks;
    std::set<int> nodes;
    for (const Clue& clue : clues_) {
      if (clue.role != Role::exit || !clue.exit.ok() || clue.stopped) continue;
      clue.origin.rank ? ranks.insert(*clue.origin.rank) : nodes.insert(clue.origin.task.value_or(0));
    }
    std::erase_if(clues_, [&](const Clue& clue) {
      return clue.role != Role::exit &&
             (ranks.contains(clue.origin.rank.value_or(-1)) || nodes.contains(clue.origin.task.value_or(-1)));
    });
  }

  void find_deaths() {
    std::vector<const Clue*> earlier;
    for (const Clue& clue : clues_) {
      if (is_death(clue)) earlier.push_back(&clue);
    }
    if (earlier.empty() || is_recovered(earlier)) return;
    take_chain(earlier);
    // Ranks that are killed empty their buffers, which puts old steps between a cause and its exits.
    const auto tells = [](const Clue* clue) {
      return clue->role == Role::external ||
             (clue->role != Role::exit && clue->role != Role::teardown && !clue->lacks_detail());
    };
    if (!scanned_.rank_map.is_pipeline() && std::ranges::none_of(deaths_, tells) && !earlier.empty() &&
        earlier.back()->fatal && follows(earlier.back()->last, deaths_.back()->first, kAfterDeath * 10, INT64_MAX) &&
        std::ranges::none_of(deaths_, [](const Clue* clue) { return clue->fatal_signal() != 0; })) {
      take_chain(earlier);
    }
    std::ranges::reverse(deaths_);
  }

  // Takes the last death, and then each earlier one that the job did not recover from.
  void take_chain(std::vector<const Clue*>& earlier) {
    do {
      deaths_.push_back(earlier.back());
      earlier.pop_back();
    } while (!earlier.empty() && leads_to(*earlier.back(), *deaths_.back()));
  }

  bool leads_to(const Clue& death, const Clue& next) const {
    const bool is_from_meshci = scanned_.rank_map.is_pipeline() && death.rule == nullptr && death.role != Role::cause;
    if (is_from_meshci) return true;
    // A requeued job writes on in the same file.
    if (death.is_external(Category::preempted) && next.role == Role::cause) {
      return follows(death.last, next.first, kAfterLastError, 1);
    }
    // The peers of a rank that has died can wait, and print, for hours.
    const bool left_peers = (death.role == Role::cause && death.origin.rank) || (death.fatal && next.is_timeout());
    if (left_peers && (next.is_timeout() || next.category == Category::time_limit))
      return follows(death.last, next.first, INT64_MAX, kStepsOfBuffers);
    return follows(death.last, next.first, kAfterDeath);
  }

  bool is_recovered(const std::vector<const Clue*>& deaths) const {
    if (scanned_.rank_map.is_pipeline()) return false;
    const Clue& last = *deaths.back();
    if (scanned_.end.steps - last.last.steps >= kStepsOfRestart) return true;
    const auto& success = scanned_.success;
    if (!success) return false;
    // Once a launcher or Slurm has told of the end, no buffer holds any more steps.
    if (!last.fatal && success->steps - last.last.steps >= kStepsOfBuffers) return true;
    // Ranks that have finished often report lost connections as they exit.
    const auto is_lost_peer = [](const Clue* death) { return death->category == Category::network; };
    const auto is_shutdown_noise = [&](const Clue* death) {
      const bool tells_nothing = death->role == Role::teardown || death->stopped || death->lacks_detail() ||
                                 (death->is_task && death->fatal_signal() == 0);
      return (is_lost_peer(death) || tells_nothing) && death->first.line > success->line;
    };
    return scanned_.is_finished() && std::ranges::all_of(deaths, is_shutdown_noise) &&
           std::ranges::any_of(deaths, is_lost_peer);
  }

  bool belongs(const Clue& clue) const {
    if (clue.role == Role::exit && !is_death(clue)) return true;
    const auto next = std::ranges::lower_bound(deaths_, &clue);
    if (next != deaths_.end() && *next == &clue) return true;
    if (is_death(clue)) return false;
    if (clue.role == Role::waiting)
      return is_still_waiting(clue, next == deaths_.end() ? scanned_.end : (*next)->first);
    if (next != deaths_.begin() && follows((*std::prev(next))->last, clue.first, kAfterDeath)) return true;
    if (next == deaths_.end()) return ends_the_log(clue);
    const auto own = std::find_if(next, deaths_.end(), [](const Clue* death) { return is_own_death(*death); });
    if (own != deaths_.end()) {
      const std::int64_t lines = clue.has_traceback()  ? kAfterTraceback
                                 : clue.lacks_detail() ? kAfterLastError
                                                       : kAfterMessage;
      return follows(clue.last, (*own)->first, lines);
    }
    // The job was ended from outside, and may have been hanging because of this clue.
    const bool could_hang =
        clue.has_traceback() || clue.is_timeout() || (clue.is_resource_fault() && !scanned_.rank_map.is_pipeline());
    return could_hang && follows(clue.last, (*next)->first, clue.has_traceback() ? kAfterLastError : 1, 1);
  }

  bool is_still_waiting(const Clue& wait, const Mark& end) const {
    const auto& success = scanned_.success;
    return follows(wait.last, end, kAfterLastError, 1) && (!success || success->line < wait.last.line);
  }

  // The log shows no death, so only a clue at its very end can be why it stopped.
  bool ends_the_log(const Clue& clue) const {
    const auto& success = scanned_.success;
    const bool is_slight = clue.lacks_detail() || (clue.role == Role::symptom && !clue.is_timeout());
    if (success && (success->line > clue.last.line || (success->steps == clue.first.steps && is_slight))) return false;
    const std::int64_t lines = is_slight ? 1 : clue.has_traceback() ? kAfterMessage : kAfterLastLine;
    return follows(clue.last, scanned_.end, lines, 1);
  }

  const ScannedLog& scanned_;
  std::vector<Clue> clues_;
  std::vector<const Clue*> deaths_;  // The deaths of the last episode, in order.
};

}  // namespace

bool is_death(const Clue& clue) {
  if (clue.role == Role::exit) return !clue.exit.ok() || clue.stopped;
  return clue.fatal || clue.role == Role::external || clue.role == Role::teardown;
}

Episode last_episode(std::vector<Clue> clues, const ScannedLog& scanned) {
  return EpisodeSearch(std::move(clues), scanned).episode();
}

}  // namespace meshci::triage
