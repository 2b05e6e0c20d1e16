#include <ctime>
#include <string>

#include <re2/re2.h>

#include "analysis/tables/cells.h"
#include "common/core/text.h"

namespace meshci::tables {
namespace {

int whole(const std::string& digits) { return parse_number<int>(digits).value_or(0); }

bool is_name(const std::string& part) { return part[0] > '9'; }

std::optional<double> midnight(const std::string& year, const std::string& month, const std::string& day) {
  if (year.size() != 2 && year.size() != 4) return std::nullopt;
  const std::string date = (year.size() == 2 ? "20" : "") + year + "-" + month.substr(0, 3) + "-" + day;
  std::tm parts{};
  const char* const end = ::strptime(date.c_str(), is_name(month) ? "%Y-%b-%d" : "%Y-%m-%d", &parts);
  if (end == nullptr || *end != '\0') return std::nullopt;
  const std::time_t seconds = ::timegm(&parts);
  // timegm moves a day that the month lacks, such as February 30, into the next month.
  return parts.tm_mday == whole(day) ? std::optional<double>(seconds) : std::nullopt;
}

// From what follows the date.
std::optional<double> seconds_into_day(const std::string& text) {
  static const RE2 pattern(
      R"((?:t|,? +(?:at )?|_)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?[ \x{202F}]?([ap]m)? ?[a-z]{0,5} ?(?:([+-])(\d\d?):?(\d\d)?)?)");
  if (text.empty()) return 0;
  std::string hour, minute, second, half, sign, zone_hour, zone_minute;
  if (!RE2::FullMatch(text, pattern, &hour, &minute, &second, &half, &sign, &zone_hour, &zone_minute))
    return std::nullopt;
  const int hours = half.empty() ? whole(hour) : whole(hour) % 12 + (half == "pm" ? 12 : 0);
  const int offset = (sign == "-" ? -1 : 1) * (whole(zone_hour) * 60 + whole(zone_minute));
  return (hours * 60 + whole(minute) - offset) * 60 + whole(second);
}

}  // namespace

std::optional<double> read_date(std::string_view cell, DateOrder order) {
  static const RE2 pattern(
      R"((?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?)"
      R"((\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,4})(.*))");
  std::string first, second, third, rest;
  if (!RE2::FullMatch(lower_case(cell), pattern, &first, &second, &third, &rest)) return std::nullopt;
  const bool is_year_first = !is_name(first) && first.size() == 4;
  const bool is_month_first = is_name(first) || (!is_name(second) && order == DateOrder::month_first);
  const auto day = is_year_first    ? midnight(first, second, third)
                   : is_month_first ? midnight(third, first, second)
                                    : midnight(third, second, first);
  const auto seconds = seconds_into_day(rest);
  if (!day || !seconds) return std::nullopt;
  return *day + *seconds;
}

}  // namespace meshci::tables
