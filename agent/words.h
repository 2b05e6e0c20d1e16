#pragma once

// Takes apart the text of /proc, /sys and small programs.

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

#include "common/core/text.h"

namespace meshci::agent {

// A separator at the very end starts no part.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) parts.push_back(take_until(text, separator));
  return parts;
}

// Nothing unless all of the text is one.
template <class Integer>
std::optional<Integer> integer_in(std::string_view text, int base = 10) {
  text = trimmed(text);
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace meshci::agent
