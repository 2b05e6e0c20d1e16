#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/core/event.h"
#include "common/core/observations.h"

namespace meshci::logs {

// One line of an attempt's log.
struct Line {
  std::int64_t number = 0;  // From 1.
  Time time;
  int node = 0;
  std::optional<int> rank;  // Global. Empty if only the node is known.
  bool is_note = false;     // meshci wrote it, not the job.
  std::string_view text;    // As printed, less the newline. It lasts only as long as the call that is given it.
};

using LineVisitor = std::function<void(const Line&)>;

// The lines that an event adds to the log, not yet numbered: its output, or a note if it tells of trouble.
void for_each_line(const Event& event, int nodes, int ranks_per_node, const LineVisitor& visit);

// "[rank 2]", "[node 1]" or "[meshci]"
std::string label_of(const Line& line);

// "exited with code 1", "was killed by SIGKILL"
std::string describe(ExitStatus status);

// rank_state.cpp
// "is asleep", "waits on a socket"
const char* describe(Doing doing);

// Its innermost frame, and if that is PyTorch's, the innermost that is not. Empty without a stack.
std::string place_in(const std::vector<std::string>& stack);

// One line, with all but the rest of its stack: "rank 2 is asleep in load (data.py:40); CPU 0%; ..."
std::string describe(const RankState& state, int node);

}  // namespace meshci::logs
