#pragma once

#include <set>
#include <string>

#include "agent/environment/shell_text.h"
#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::agent {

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
