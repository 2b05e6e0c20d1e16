#pragma once

#include <optional>
#include <string_view>

namespace meshci::tables {

// How to read 01/02/2026.
enum class DateOrder { day_first, month_first };

// Seconds since 1970, from a date in digits or with the month's English name, and perhaps a time of day and an offset.
std::optional<double> read_date(std::string_view cell, DateOrder order);

inline bool is_date(std::string_view cell) {
  return read_date(cell, DateOrder::day_first) || read_date(cell, DateOrder::month_first);
}

}  // namespace meshci::tables
