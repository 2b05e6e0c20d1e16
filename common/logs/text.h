#pragma once

#include <string>
#include <string_view>

#include "common/core/text.h"

namespace meshci::logs {

// Without escape sequences and control characters, tabs aside: fit to match against, and safe on a terminal.
std::string plain_text(std::string_view text);

// The same for people to read, on one line. It also lacks the control characters beyond ASCII, and those that reverse
// the direction of writing.
std::string shown_text(std::string_view text);

// At most `limit` bytes and "...", never cut inside a UTF-8 character.
std::string shortened(std::string_view text, std::size_t limit);

// Calls `visit` with the plain text of each part of a line between carriage returns. A progress bar redraws itself with
// them, and a message can be glued to any of its drawings.
template <class Visit>
void for_each_segment(std::string_view line, Visit visit) {
  while (!line.empty()) {
    const std::string_view segment = take_until(line, '\r');
    if (!segment.empty()) visit(plain_text(segment));
  }
}

}  // namespace meshci::logs
