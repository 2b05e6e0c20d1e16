#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace meshci {

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// Returns what comes before `end`, or all of `rest` if it has none, and removes that and `end` from `rest`.
inline std::string_view take_until(std::string_view& rest, char end) {
  const std::string_view part = rest.substr(0, rest.find(end));
  rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  return part;
}

// A separator at the very end starts no part: "a,,b," gives "a", "" and "b". The parts point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

// The parts between runs of any of the separators. None is empty.
std::vector<std::string> words_in(std::string_view text, std::string_view separators = " \t\r\n");

// Changes only ASCII letters.
std::string lower_case(std::string_view text);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

// Nothing unless all of `text` is one number that fits the type. An integer may be given a base.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

// Quotes text as one word of a shell command. Every value that meshci puts into a command goes through here.
std::string shell_word(const std::string& text);

}  // namespace meshci
