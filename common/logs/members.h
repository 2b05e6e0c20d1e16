#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace meshci::logs {

// As written, less the key's quotes.
struct Member {
  std::string_view key;
  std::string_view value;
};

// The members at the top level of the JSON object or Python dict that starts `text`, or nothing if it is cut short. No
// strict parser would do, since both hold bare NaN.
std::optional<std::vector<Member>> members_of(std::string_view text);

// Empty if there is none. The last of two counts.
std::string_view value_at(const std::vector<Member>& members, std::string_view key);

}  // namespace meshci::logs
