#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

// Holds a log's clues in bounded memory. Repeats are merged, and when it is full the least useful are dropped.
class ClueList {
 public:
  void add(Clue clue);
  // Attaches a stack frame to the process's last crash.
  void add_crash_frame(const Origin& origin, const Frame& frame);

  bool has_lost_reports() const { return has_lost_reports_; }
  std::vector<Clue> in_order() &&;

 private:
  using Key = std::tuple<Origin, std::optional<int>, std::string>;

  void thin_out();

  std::vector<Clue> clues_;
  std::map<Key, std::size_t> latest_;
  bool has_lost_reports_ = false;
};

}  // namespace meshci::triage
