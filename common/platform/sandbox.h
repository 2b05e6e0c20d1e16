#pragma once

// A bubblewrap sandbox. It has the system's programs, the GPUs and what a Confinement names. It has no other file, and
// no other process. All that it started ends with its command.

#include <optional>
#include <string>
#include <vector>

#include "common/core/confinement.h"
#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::platform {

// What every sandbox can read.
std::vector<std::string> system_paths();

// Words that run those that follow them in a sandbox. They may be run on another machine that has the same folders.
std::vector<std::string> sandbox_words(const Confinement& confinement, const Path& directory);

// Why no sandbox can be made on this machine, in bubblewrap's words.
std::optional<std::string> sandbox_fault();

// installations.cpp
// The folders that it takes to run the programs on these variables' PATH, and those in `program_folders`: their
// libraries, and the Python that a virtual environment was made from. None is a home folder, or holds one.
std::vector<std::string> installation_folders(const Variables& variables,
                                              const std::vector<std::string>& program_folders);

}  // namespace meshci::platform
