#pragma once

// Reads numbers and times as spreadsheets write them.

#include <optional>
#include <string_view>

#include "common/core/names.h"

namespace meshci::tables {

// cell_number.cpp
enum class DecimalMark { point, comma };
constexpr auto names_of(DecimalMark) { return name_list("point", "comma"); }

// What a cell means under each decimal mark. 1,5 has one meaning, 15 the same one twice, and 1,500 two.
struct CellNumber {
  std::optional<double> with_point;
  std::optional<double> with_comma;
  std::string_view unit;  // "%", or a word after a space. Part of the cell.

  bool is_number() const { return with_point || with_comma; }
  std::optional<double> with(DecimalMark mark) const { return mark == DecimalMark::point ? with_point : with_comma; }
};

// Reads a finite number, whose thousands may be grouped, or H:MM:SS as seconds.
CellNumber read_number(std::string_view cell);

// Empty, N/A, NaN, #DIV/0! and the like.
bool is_missing(std::string_view cell);

bool has_digit(std::string_view text);

// cell_time.cpp
// How to read 01/02/2026.
enum class DateOrder { day_first, month_first };

// Seconds since 1970, from a date in digits or with the month's English name, and perhaps a time of day and an offset.
std::optional<double> read_date(std::string_view cell, DateOrder order);

inline bool is_date(std::string_view cell) {
  return read_date(cell, DateOrder::day_first) || read_date(cell, DateOrder::month_first);
}

}  // namespace meshci::tables
