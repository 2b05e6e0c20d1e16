#pragma once

// Files that are built into the program. meshci_embed, in scripts/cmake/targets.cmake, defines each of these.

#include <map>
#include <string_view>

namespace meshci::embedded {

using Files = std::map<std::string_view, std::string_view>;  // By relative path.

const Files& dashboard();
const Files& example_project();
const Files& demo_project();
const Files& hook_package();

}  // namespace meshci::embedded
