#pragma once

#include <string>
#include <vector>

#include "common/core/recipe.h"
#include "common/platform/files.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// One start of torchtitan's trainer. A test may have several, such as one that saves and one that resumes.
struct TorchtitanRun {
  std::string config_file;
  std::string module;  // With `function`, a Python configuration in place of the file.
  std::string function;
  std::string entrypoint;  // The module that trains, if it is not the usual one.
  bool takes_flags = true;
  Value exported;                  // What torchtitan_export.py says of that function.
  std::vector<std::string> words;  // The test's own flags.
  std::vector<Value> settings;     // The recipe's settings, which override the flags. Each has a dotted key.
};

// As the trainer's parser reads them: `--a.b 2`, `--a.b=2`, `--a.b` and `--a.no-b`. Each has a dotted key.
std::vector<Value> settings_in_flags(const std::vector<std::string>& words);

// Gives the recipe the command that makes these runs in turn.
void set_torchtitan_command(const std::vector<TorchtitanRun>& runs, const platform::Path& tree, Recipe& recipe);

}  // namespace meshci::recipes
