#include <algorithm>
#include <cmath>
#include <string>

#include <re2/re2.h>

#include "analysis/tables/cells.h"
#include "analysis/tables/csv.h"
#include "common/core/text.h"

namespace meshci::tables {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::size_t move_digits(std::string_view& text, std::string& to) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  to += digits;
  text.remove_prefix(digits.size());
  return digits.size();
}

bool take_group_mark(std::string_view& text, DecimalMark mark) {
  const auto marks =
      name_list(mark == DecimalMark::point ? "," : ".", " ", "'", "\u2019", "\u00A0", "\u202F", "\u2009");
  return std::ranges::any_of(marks, [&](std::string_view one) { return take(text, one); });
}

// Moves the digits before the decimal mark. False unless they are grouped in threes, or as in India: 12,34,567.
bool move_whole_part(std::string_view& text, DecimalMark mark, std::string& to) {
  const bool starts_with_zero = text.starts_with('0');
  const std::size_t first = move_digits(text, to);
  std::size_t group = 3;
  while (take_group_mark(text, mark)) {
    if (first == 0 || first > 3 || starts_with_zero || group < 2 || group > 3) return false;
    group = move_digits(text, to);
  }
  return group == 3;
}

std::optional<double> plain_number(std::string_view text) {
  const auto number = parse_number<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<double> number_with(DecimalMark mark, std::string_view text) {
  std::string plain = take(text, "-") || take(text, "\u2212") ? "-" : "";
  if (plain.empty()) take(text, "+");
  if (!move_whole_part(text, mark, plain)) return std::nullopt;
  if (take(text, mark == DecimalMark::point ? "." : ",")) move_digits(text, plain += '.');
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  return plain_number(plain += text);
}

std::optional<double> duration(std::string_view cell) {
  static const RE2 pattern(R"((\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d+)?))");
  int hours = 0;
  int minutes = 0;
  std::string seconds;
  if (!RE2::FullMatch(cell, pattern, &hours, &minutes, &seconds)) return std::nullopt;
  std::ranges::replace(seconds, ',', '.');
  return hours * 3600.0 + minutes * 60 + plain_number(seconds).value_or(0);
}

}  // namespace

CellNumber read_number(std::string_view cell) {
  // Most cells are as a program printed them, and only three digits after a point could be a group.
  if (const auto plain = plain_number(cell)) {
    const std::size_t point = cell.find('.');
    if (point == std::string_view::npos) return {plain, plain};
    const std::string_view after = cell.substr(point + 1);
    if (std::ranges::find_if_not(after, is_digit) - after.begin() != 3) return {plain, std::nullopt};
  }
  if (cell.find(':') != std::string_view::npos) return {duration(cell), duration(cell)};
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  const std::string_view tail = cell.substr(end);
  const std::string_view unit = trimmed_cell(tail);
  // A letter that touches the digits may be part of a sha, or a multiplier.
  if (unit.size() == tail.size() && !unit.empty() && unit != "%") {
    return {number_with(DecimalMark::point, cell), number_with(DecimalMark::comma, cell)};
  }
  const std::string_view digits = cell.substr(0, end);
  return {number_with(DecimalMark::point, digits), number_with(DecimalMark::comma, digits), unit};
}

bool is_missing(std::string_view cell) {
  if (cell.empty() || (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')))) return true;
  constexpr auto kWords = name_list("-", "--", "\u2013", "\u2014", ".", "?", "n/a", "na", "n.a.", "#n/a", "#nv", "null",
                                    "none", "nil", "\\n", "nan", "-nan", "inf", "-inf", "infinity", "-infinity");
  return !is_digit(cell.back()) && std::ranges::count(kWords, lower_case(cell)) > 0;
}

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

}  // namespace meshci::tables
