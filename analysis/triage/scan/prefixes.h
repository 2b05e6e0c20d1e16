#pragma once

// Launchers, loggers and log collectors each put their own prefix before a line, in any order.

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace meshci::triage {

// What is known of the process that printed a line.
struct Origin {
  std::optional<int> rank;   // The global rank.
  std::optional<int> task;   // srun's task: a rank, or a node if it runs a launcher. In a pipeline it is the node.
  std::optional<int> local;  // Its rank on its node.
  std::optional<int> pid;
  std::string host;

  auto operator<=>(const Origin&) const = default;
};

struct Unprefixed {
  Origin origin;
  std::string_view body;
  // How many of the prefixes give a time. A new log record has more of them than the rest of a message.
  int stamps = 0;
  // The rank that an inference engine's name for its worker implies. It is no part of `origin`, since the rest of the
  // worker's traceback may lack the name.
  std::optional<int> worker_rank;
  bool is_later_replica = false;  // An engine's data-parallel replicas each number their workers from 0.
};

// Strips a line's prefixes. `outer` is what is known already, as from the start of a line that a progress bar has
// redrawn.
Unprefixed without_prefixes(std::string_view text, Origin outer = {});

// Returns where the first message ends. Another can follow a progress bar, or a rank's message, on the same line.
std::size_t end_of_first_message(std::string_view text);

// Returns whether the start of a line marks it as a warning or as plain information.
bool is_warning_or_info(std::string_view start);

// Returns whether a line is marked as an error, by its level or its words.
bool is_error_line(std::string_view text);

}  // namespace meshci::triage
