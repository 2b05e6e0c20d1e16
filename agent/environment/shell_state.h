#pragma once

#include <set>
#include <string>

#include "agent/environment/shell_text.h"
#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::agent {

// What a shell would hold at some point of a script. Any part of it may be kUnknown.
struct ShellState {
  Variables variables;  // PWD is its folder.
  std::set<std::string> unexported;
  Words arguments;  // From $0.

  std::string value(const std::string& name) const;
  // Absolute, for a path that the script names.
  platform::Path path_to(const std::string& path) const;
  // Empty if there is none, and kUnknown if that cannot be told.
  platform::Path find_program(const std::string& name) const;
  // What a program that it starts would get.
  Variables exported() const;

  // These take words as they are written.
  Words expand_all(const Words& words) const;
  std::string expand_one(const std::string& word) const;

 private:
  Expansions expansions() const;
  std::string output_of(std::string_view text) const;
};

}  // namespace meshci::agent
