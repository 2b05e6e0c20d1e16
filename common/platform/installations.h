#pragma once

#include <string>
#include <vector>

#include "common/core/recipe.h"

namespace meshci::platform {

// The folders that it takes to run the programs on these variables' PATH, and those in `program_folders`: their
// libraries, and the Python that a virtual environment was made from. None is a home folder, or holds one.
std::vector<std::string> installation_folders(const Variables& variables,
                                              const std::vector<std::string>& program_folders);

}  // namespace meshci::platform
