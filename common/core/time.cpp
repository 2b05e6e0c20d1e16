#include "common/core/time.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

namespace meshci {
namespace {

using namespace std::chrono_literals;

std::optional<std::vector<std::int64_t>> colon_separated(std::string_view text) {
  std::vector<std::int64_t> numbers;
  while (true) {
    const std::string_view field = text.substr(0, text.find(':'));
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(field.begin(), field.end(), number);
    if (error != std::errc{} || end != field.end()) return std::nullopt;
    numbers.push_back(number);
    if (field.size() == text.size()) return numbers;
    text.remove_prefix(field.size() + 1);
  }
}

std::string two_digits(std::int64_t number) { return (number < 10 ? "0" : "") + std::to_string(number); }

}  // namespace

std::string to_iso8601(Time time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 48> text{};
  const std::size_t size = std::strftime(text.data(), text.size(), "%FT%T", &parts);
  std::snprintf(&text[size], text.size() - size, ".%03dZ", static_cast<int>((time - whole) / 1ms));
  return text.data();
}

std::optional<Time> parse_iso8601(const std::string& text) {
  std::tm parts{};
  const char* const fraction = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S.", &parts);
  if (fraction == nullptr || std::string_view(fraction).size() != 4) return std::nullopt;
  unsigned milliseconds = 0;
  if (std::string_view(std::from_chars(fraction, fraction + 3, milliseconds).ptr) != "Z") return std::nullopt;
  return Time(std::chrono::seconds(::timegm(&parts)) + std::chrono::milliseconds(milliseconds));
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
  const auto days = colon_separated(has_days ? text.substr(0, dash) : "0");
  const auto fields = colon_separated(has_days ? text.substr(dash + 1) : text);
  if (!days || days->size() != 1 || !fields || fields->size() > 3) return std::nullopt;

  std::chrono::seconds total = days->front() * 24h;
  std::chrono::seconds unit = has_days || fields->size() == 3 ? 3600s : 60s;
  for (const std::int64_t field : *fields) {
    total += field * unit;
    unit /= 60;
  }
  return total;
}

}  // namespace meshci
