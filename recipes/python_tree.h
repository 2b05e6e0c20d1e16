#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/platform/files.h"

namespace meshci::recipes {

// Bytes that are not UTF-8 are kept, since a Python file may declare another encoding.
Result<std::string> read_python_source(const platform::Path& path);

// Looks names up in a tree's Python source. It reads, and never runs or imports anything.
class PythonTree {
 public:
  enum class Presence {
    found,     // Or it is outside the tree, where nothing can be said.
    doubtful,  // It may be lazy or re-exported.
    missing,
  };
  struct Answer {
    Presence presence = Presence::found;
    std::string place;  // The file or folder that should define `name`.
    std::string name;
    std::optional<std::string> nearest;
    std::set<std::string> consulted;  // Paths that were read or looked for.
  };

  explicit PythonTree(platform::Path tree) : tree_(std::move(tree)) {}

  // `target` is "package.module.name" or "path/file.py:name".
  const Answer& look_up(const std::string& target);

 private:
  struct Module {
    std::string text;
    std::set<std::string> defined;
  };

  const Module* module_at(const std::string& path, Answer& answer);
  std::optional<std::string> root_of(const std::string& package, Answer& answer);
  void look_in_tree(const std::string& dotted, int hops_left, Answer& answer);
  void look_in_module(const std::string& path, const std::string& name, int hops_left, Answer& answer);

  platform::Path tree_;
  std::map<std::string, Answer> answers_;
  std::map<std::string, std::optional<Module>> modules_;
};

}  // namespace meshci::recipes
