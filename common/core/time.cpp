#include "common/core/time.h"

#include <date/date.h>

#include <cstdint>
#include <sstream>

#include "common/core/text.h"

namespace meshci {
namespace {

using namespace std::chrono_literals;

constexpr const char* kIso8601 = "%FT%TZ";

std::string two_digits(std::int64_t number) { return (number < 10 ? "0" : "") + std::to_string(number); }

}  // namespace

std::string to_iso8601(Time time) {
  return date::format(kIso8601, std::chrono::floor<std::chrono::milliseconds>(time));
}

std::optional<Time> parse_iso8601(const std::string& text) {
  std::istringstream stream(text);
  Time time;
  date::from_stream(stream, kIso8601, time);
  return stream && stream.peek() == EOF ? std::optional(time) : std::nullopt;
}

std::string to_short_text(std::chrono::microseconds duration) {
  if (duration < 0s) duration = 0s;  // The clock was set back.
  const std::int64_t seconds = duration / 1s;
  if (duration < 10s && duration % 1s != 0s) {
    return std::to_string(seconds) + "." + std::to_string(duration / 100ms % 10) + "s";
  }
  if (duration < 1min) return std::to_string(seconds) + "s";
  if (duration < 1h) return std::to_string(seconds / 60) + "m" + two_digits(seconds % 60) + "s";
  return std::to_string(seconds / 3600) + "h" + two_digits(seconds / 60 % 60) + "m";
}

std::optional<std::chrono::seconds> parse_slurm_time(std::string_view text) {
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const auto days = parse_number<std::uint32_t>(has_days ? text.substr(0, dash) : "0");
  const auto fields = split(has_days ? text.substr(dash + 1) : text, ':');
  if (!days || fields.empty() || fields.size() > 3 || text.ends_with(':')) return std::nullopt;

  std::chrono::seconds total = *days * 24h;
  std::chrono::seconds unit = has_days || fields.size() == 3 ? 3600s : 60s;
  for (const std::string_view field : fields) {
    const auto number = parse_number<std::uint32_t>(field);
    if (!number) return std::nullopt;
    total += *number * unit;
    unit /= 60;
  }
  return total;
}

}  // namespace meshci
