#pragma once

// Launchers, loggers and log collectors each put their own prefix before a line, in any order.

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace meshci::triage {

// What is known of the process that printed a line.
struct Origin {
  std::optional<int> rank;   // Global.
  std::optional<int> task;   // srun's: a rank, or a node if it runs a launcher. In a pipeline, the node.
  std::optional<int> local;  // Its rank on its node.
  std::optional<int> pid;
  std::string host;

  auto operator<=>(const Origin&) const = default;
};

struct Unprefixed {
  Origin origin;
  std::string_view body;
  int stamps =
      0;  // How many of the prefixes give a time. A new log record has more of them than the rest of a message.
};

// `outer` is what is known already, as from the start of a line that a progress bar has since redrawn.
Unprefixed without_prefixes(std::string_view text, Origin outer = {});

// A message can be glued to the end of a progress bar, or to another rank's message.
std::size_t end_of_first_message(std::string_view text);

// Whether the start of a line marks it as a warning or as plain information.
bool is_mild(std::string_view start);

// Whether a line calls itself an error.
bool is_complaint(std::string_view text);

}  // namespace meshci::triage
