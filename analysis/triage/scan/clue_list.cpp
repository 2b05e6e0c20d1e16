#include "analysis/triage/scan/clue_list.h"

#include <algorithm>
#include <cctype>

namespace meshci::triage {
namespace {

// This is enough for a few lines from each of 2,048 ranks, and takes about 30 MB.
constexpr std::size_t kMostClues = 8192;
constexpr std::int64_t kMostLinesBetweenRepeats = 50;

std::string without_digits(std::string_view message) {
  std::string text(message.substr(0, 120));
  std::erase_if(text, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return text;
}

}  // namespace

void ClueList::add(Clue clue) {
  if (clues_.size() >= kMostClues) thin_out();
  // Only the phase of an OOM needs more than the innermost frame.
  if (clue.category != Category::cuda_oom && clue.category != Category::host_oom && clue.has_traceback()) {
    clue.frames = clue.frames.substr(clue.frames.rfind('\n', clue.frames.size() - 2) + 1);
  }
  if (clue.role != Role::exit) {
    const auto [entry, is_new] =
        latest_.try_emplace({clue.origin, clue.stated_rank, without_digits(clue.message)}, clues_.size());
    if (!is_new) {
      Clue& earlier = clues_[entry->second];
      if (earlier.rule == clue.rule && earlier.blamed == clue.blamed && clue.first.steps == earlier.last.steps &&
          clue.first.ordinary_lines - earlier.last.ordinary_lines <= kMostLinesBetweenRepeats &&
          earlier.has_traceback() >= clue.has_traceback()) {
        earlier.last = clue.last;
        earlier.own_lines = clue.own_lines;
        earlier.fatal = earlier.fatal || clue.fatal;
        return;
      }
      entry->second = clues_.size();
    }
  }
  clues_.push_back(std::move(clue));
}

// Makes room. A cause comes early among the errors that it sets off, so this drops first the clues that the job
// recovered from, and then the latest ones.
void ClueList::thin_out() {
  latest_.clear();
  const Mark now = clues_.back().last;
  constexpr std::int64_t kLongAgo = 1000;
  const bool has_prefixes =
      std::ranges::any_of(clues_, [](const Clue& clue) { return clue.is_timeout() && clue.origin.rank; });
  std::erase_if(clues_, [&](const Clue& clue) {
    const bool is_recovered =
        now.steps - clue.last.steps >= 2 || (!clue.fatal && now.ordinary_lines - clue.last.ordinary_lines > kLongAgo);
    const bool is_echo = has_prefixes && clue.is_timeout() && !clue.origin.rank;
    return is_recovered || is_echo || (clue.lacks_detail() && !clue.fatal);
  });
  if (clues_.size() <= kMostClues * 3 / 4) return;
  std::size_t kept = 0;
  std::erase_if(clues_, [&](const Clue& clue) {
    const bool is_rare = clue.is_known() || clue.role == Role::external;
    const bool goes = kept >= (is_rare ? kMostClues * 3 / 4 : kMostClues * 5 / 8);
    kept += static_cast<std::size_t>(!goes);
    has_lost_reports_ = has_lost_reports_ || (goes && clue.role == Role::symptom);
    return goes;
  });
}

void ClueList::add_crash_frame(const Origin& origin, const Frame& frame) {
  if (clues_.empty()) return;
  Clue& crash = clues_.back();
  if (crash.origin != origin || crash.category != Category::crash ||
      (crash.frame && (crash.frame->is_own || !frame.is_own)))
    return;
  crash.frame = frame;
  crash.evidence.resize(1);
  crash.evidence.push_back(frame.evidence);
}

std::vector<Clue> ClueList::in_order() && {
  std::ranges::stable_sort(clues_, {}, [](const Clue& clue) { return clue.first.line; });
  return std::move(clues_);
}

}  // namespace meshci::triage
