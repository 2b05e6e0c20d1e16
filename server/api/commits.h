#pragma once

#include <string>

namespace meshci::api {

// The commits that `newer` has and `older` lacks. Both are stored pipelines' hashes, and never a caller's words.
std::string commits_json(const std::string& tree, const std::string& older, const std::string& newer);

}  // namespace meshci::api
