#pragma once

// Parses shell text without running it. It knows enough of the language to follow a launch script.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace meshci::agent {

using Words = std::vector<std::string>;

// Inside a word, this stands for text that could be known only by running the script.
constexpr char kUnknown = '\x01';
inline bool is_known(std::string_view text) { return text.find(kUnknown) == std::string_view::npos; }

// Returns the simple commands in order, with their words still quoted. Comments, redirections and here-documents are
// dropped. Each of `(`, `)`, `()` and `||` comes back as a command of its own.
std::vector<Words> commands_in(std::string_view text);

struct Expansions {
  std::function<std::string(const std::string&)> variable;  // It returns "" for an unset variable.
  std::function<std::string(std::string_view)> output;      // It evaluates the text inside $(...).
};

// Expands a word, removes its quotes, and splits what was expanded outside them.
Words expand(std::string_view word, const Expansions& expansions);
// Expands a word without splitting it, as in an assignment.
std::string expand_whole(std::string_view word, const Expansions& expansions);

}  // namespace meshci::agent
