#pragma once

#include <optional>

#include "logs/lines.h"
#include "store/store.h"

namespace meshci::report {

// Reads an attempt's log as far as it has been stored, and goes on from there when asked again.
class LogView {
 public:
  // With a rank: its lines, and those of its node's launcher that could be any rank's.
  LogView(const store::Store& store, const Job& job, std::optional<int> rank);

  void read_new(const logs::LineVisitor& visit);

 private:
  const store::Store& store_;
  std::int64_t attempt_id_;
  platform::Path file_;
  std::optional<int> rank_;
  int node_of_rank_;
  std::int64_t next_line_ = 1;
};

}  // namespace meshci::report
