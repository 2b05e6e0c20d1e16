#pragma once

// A traceback that a script's top level catches and prints looks the same as one that ends the script. Only the source
// code tells them apart.

#include <string_view>

namespace meshci::triage {

// Returns whether this code has a handler that prints a traceback and then neither raises nor exits.
bool prints_and_goes_on(std::string_view code);

// Returns whether a line of a Python file, counted from 1, is inside a `try` with such a handler.
bool is_handled_at(std::string_view source, int line);

}  // namespace meshci::triage
