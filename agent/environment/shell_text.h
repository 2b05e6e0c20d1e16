#pragma once

// Parses shell text without running it. It knows enough of the language to follow a launch script.

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/recipe.h"
#include "common/platform/files.h"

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

// shell_state.cpp
// The state that a shell would have at some point of a script. Any value may contain kUnknown.
struct ShellState {
  Variables variables;  // PWD is the working directory.
  std::set<std::string> unexported;
  Words arguments;  // They begin with $0.

  std::string value(const std::string& name) const;
  // Makes a path from the script absolute.
  platform::Path path_to(const std::string& path) const;
  // Looks a program up on PATH. Returns "" if there is none, and kUnknown if that cannot be told.
  platform::Path find_program(const std::string& name) const;
  // Returns the variables that a child process would get.
  Variables exported() const;

  // These two take words that are not yet expanded.
  Words expand_all(const Words& words) const;
  std::string expand_one(const std::string& word) const;

 private:
  Expansions expansions() const;
  std::string output_of(std::string_view text) const;
};

}  // namespace meshci::agent
