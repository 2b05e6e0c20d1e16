#include "common/core/expectation.h"

#include <charconv>
#include <cmath>
#include <limits>
#include <sstream>

namespace meshci {

std::optional<Band> parse_band(std::string_view text, std::string_view unit) {
  if (text == "off") return Band{.absolute = std::numeric_limits<double>::infinity()};
  const auto take = [&](std::string_view word) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const bool is_next = text.starts_with(word);
    if (is_next) text.remove_prefix(word.size());
    return is_next;
  };
  std::optional<double> absolute;
  std::optional<double> relative;
  for (bool has_more = take(""); has_more; has_more = take("+") && take("")) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;
    text.remove_prefix(end - text.begin());
    const bool is_relative = take("%");
    std::optional<double>& half = is_relative ? relative : absolute;
    if (half || (!is_relative && !take(unit))) return std::nullopt;
    half = number;
  }
  if (!text.empty()) return std::nullopt;
  return Band{absolute.value_or(0), relative.value_or(0) / 100};
}

std::string to_text(const Band& band, std::string_view unit) {
  std::ostringstream text;
  text.precision(3);
  if (band.absolute > 0) text << band.absolute << (unit.empty() ? "" : " ") << unit;
  if (band.absolute > 0 && band.relative > 0) text << " + ";
  if (band.absolute == 0 || band.relative > 0) text << band.relative * 100 << "%";
  return text.str();
}

}  // namespace meshci
