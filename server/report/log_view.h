#pragma once

#include <optional>

#include "common/logs/lines.h"
#include "store/sql/store.h"

namespace meshci::report {

// A rank has its own lines, and those of its node's launcher that could be any rank's.
inline bool is_of_rank(const logs::Line& line, std::optional<int> rank, int ranks_per_node) {
  return !rank || (line.rank ? line.rank == rank : line.node == *rank / ranks_per_node);
}

// Reads an attempt's log as far as it has been stored, and goes on from there when asked again.
class LogView {
 public:
  LogView(const store::Store& store, const Job& job, std::optional<int> rank);

  void read_new(const logs::LineVisitor& visit);

 private:
  const store::Store& store_;
  std::int64_t attempt_id_;
  platform::Path file_;
  std::optional<int> rank_;
  int ranks_per_node_;
  std::int64_t next_line_ = 1;
};

}  // namespace meshci::report
