#pragma once

// A cluster's set-up lines run before the agent starts, so no record has the files that they use.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/operations/changes.h"

namespace meshci::operations {

// What the lines mention, themselves or through the scripts and Python files that they name in the older tree. Where it
// errs, it finds too much.
class SetUp {
 public:
  SetUp() = default;
  SetUp(const std::vector<std::string>& lines, const Comparison& comparison);

  // By the file's name, or by its module's.
  bool names(const platform::Path& path) const;

 private:
  void add_shell(std::string_view text);
  void add_python(std::string_view text, const std::vector<std::string>& documentation);
  void add_modules(std::string_view text);

  std::set<std::string> files_;
  std::set<std::string> modules_;  // Each part of a dotted name.
};

}  // namespace meshci::operations
