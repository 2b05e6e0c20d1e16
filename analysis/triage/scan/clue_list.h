#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

// A log's clues in bounded memory, however many it has: repeats are folded, and the least telling are let go.
class ClueList {
 public:
  void add(Clue clue);
  // Gives the process's last crash its place in the code.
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
