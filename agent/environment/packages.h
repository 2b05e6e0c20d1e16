#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/platform/files.h"

namespace meshci::agent {

using Packages = std::map<std::string, std::string>;

// What is installed in the folders of a Python's search path, by normalised name. The first of two installs wins.
Packages packages_in(const std::vector<platform::Path>& search_path, const platform::Path& checkout);

}  // namespace meshci::agent
