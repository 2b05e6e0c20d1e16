#pragma once

// A traceback that the top of a script catches and prints is the same as one that ends it. Only the source tells.

#include <string_view>

namespace meshci::triage {

// Whether this code prints a traceback and then neither raises nor exits.
bool prints_and_goes_on(std::string_view code);

// Whether a line of a Python file, from 1, stands in a `try` whose handlers do so.
bool is_handled_at(std::string_view source, int line);

}  // namespace meshci::triage
