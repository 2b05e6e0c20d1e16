#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/platform/files.h"

namespace meshci::agent {

using Packages = std::map<std::string, std::string>;

// Lists the packages in the folders of a search path, by normalised name. Of two installs the first wins.
Packages packages_in(const std::vector<platform::Path>& search_path, const platform::Path& checkout);

}  // namespace meshci::agent
