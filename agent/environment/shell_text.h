#pragma once

// Takes shell text apart without running it. It knows enough of the language to follow a launch script.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace meshci::agent {

using Words = std::vector<std::string>;

// Stands, inside a word, for text that only running the script would give.
constexpr char kUnknown = '\x01';
inline bool is_known(std::string_view text) { return text.find(kUnknown) == std::string_view::npos; }

// The simple commands in order, their words still quoted, less comments, redirections and here-documents. Each of
// `(`, `)`, `()` and `||` is a command of its own.
std::vector<Words> commands_in(std::string_view text);

struct Expansions {
  std::function<std::string(const std::string&)> variable;  // Empty if it is unset.
  std::function<std::string(std::string_view)> output;      // Of the text inside $(...).
};

// Removes the quotes, and splits what was expanded outside them.
Words expand(std::string_view word, const Expansions& expansions);
// The same with no splitting, as in an assignment.
std::string expand_whole(std::string_view word, const Expansions& expansions);

}  // namespace meshci::agent
