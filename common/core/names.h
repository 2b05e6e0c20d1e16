#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace meshci {

// An enum whose values have names in JSON and in the store. `names_of` stands beside the enum and lists them in
// order. Only the names are ever written, so values may be reordered but never renamed.
template <class Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <class... Text>
constexpr auto name_list(Text... names) {
  return std::array<std::string_view, sizeof...(names)>{names...};
}

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  constexpr auto kNames = names_of(Enum{});
  for (std::size_t index = 0; index < kNames.size(); ++index) {
    if (kNames[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace meshci
