#pragma once

#include <optional>
#include <string>

namespace meshci::recipes {

// A recipe's text with `ci.nodes` added, and every other byte as it was. Nothing if no small edit says just that.
std::optional<std::string> with_nodes(const std::string& text, int nodes);

}  // namespace meshci::recipes
