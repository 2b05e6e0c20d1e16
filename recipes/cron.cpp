#include "recipes/cron.h"

#include <date/tz.h>

#include <iterator>
#include <map>

#include <fmt/core.h>

#include "common/core/text.h"

namespace meshci::recipes {
namespace {

using namespace std::chrono;

constexpr int kLongestGap = 40 * 366;  // Between two 29ths of February on one day of the week.

struct Range {
  const char* name;
  int least;
  int most;
  std::string_view words;  // Three letters each, from `least` on.
};
constexpr Range kRanges[] = {{"minute", 0, 59},
                             {"hour", 0, 23},
                             {"day", 1, 31},
                             {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                             {"weekday", 0, 7, "sunmontuewedthufrisat"}};

std::optional<int> number_in(std::string_view text, const Range& range) {
  for (std::size_t at = 0; at < range.words.size(); at += 3) {
    if (range.words.substr(at, 3) == text) return range.least + static_cast<int>(at / 3);
  }
  const auto number = parse_number<int>(text);
  return number >= range.least && number <= range.most ? number : std::nullopt;
}

std::optional<std::bitset<60>> field_of(const std::string& text, const Range& range) {
  std::bitset<60> field;
  const std::string list = text + ",";  // So that a comma at the end gives an empty part, which is refused.
  for (const std::string_view part : split(list, ',')) {
    const std::size_t slash = part.find('/');
    const auto step = slash == std::string::npos ? 1 : number_in(part.substr(slash + 1), {"", 1, range.most});
    const std::string_view span = part.substr(0, slash);
    const std::size_t dash = span.find('-');
    const auto first = span == "*" ? range.least : number_in(span.substr(0, dash), range);
    auto last = dash != std::string::npos ? number_in(span.substr(dash + 1), range) : first;
    if (dash == std::string::npos && (span == "*" || slash != std::string::npos)) last = range.most;
    if (last == 0 && first > 0 && range.most == 7) last = 7;  // fri-sun
    if (!step || !first || !last || *first > *last) return std::nullopt;
    for (int number = *first; number <= *last; number += *step) field.set(number);
  }
  return field;
}

}  // namespace

Result<Cron> Cron::parse(const std::string& expression, const std::string& zone) {
  static const std::map<std::string, std::string> names = {{"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},
                                                           {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
                                                           {"@monthly", "0 0 1 * *"},  {"@yearly", "0 0 1 1 *"}};
  const auto words = words_in(lower_case(names.contains(expression) ? names.at(expression) : expression));
  const auto refuse = [&](const std::string& why) {
    return fail({.message = fmt::format("the schedule '{}' {}", expression, why),
                 .fix = "write minute, hour, day, month and weekday, as in \"30 2 * * mon-fri\""});
  };
  if (words.size() != std::size(kRanges)) return refuse("does not have five fields");
  Cron cron;
  Field* fields[] = {&cron.minutes_, &cron.hours_, &cron.days_, &cron.months_, &cron.weekdays_};
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Range& range = kRanges[index];
    const auto field = field_of(words[index], range);
    if (!field)
      return refuse(fmt::format("has '{}' for its {}, which goes from {} to {}", words[index], range.name, range.least,
                                range.most));
    *fields[index] = *field;
  }
  if (cron.weekdays_[7]) cron.weekdays_.set(0);
  cron.needs_both_days_ = words[2].starts_with('*') || words[4].starts_with('*');
  try {
    cron.zone_ = date::locate_zone(zone);
  } catch (const std::runtime_error&) {
    return fail({.message = fmt::format("this machine knows no time zone '{}'", zone),
                 .fix = "give a name such as Europe/Berlin or UTC, and see that tzdata is installed"});
  }
  if (!cron.nearest(sys_days(year(2000) / 1 / 1), 1)) return refuse("names a day that never comes");
  return cron;
}

bool Cron::has_day(sys_days day) const {
  const year_month_day parts(day);
  const bool by_date = days_[static_cast<unsigned>(parts.day())];
  const bool by_weekday = weekdays_[weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(parts.month())] &&
         (needs_both_days_ ? by_date && by_weekday : by_date || by_weekday);
}

// Local times map to instants in order, so the first that lies on the right side of `time` is the nearest.
std::optional<Time> Cron::nearest(Time time, int direction) const {
  constexpr int kMinutesADay = 24 * 60;
  const days today = floor<days>(zone_->to_local(time).time_since_epoch());
  for (int count = -1; count < kLongestGap; ++count) {
    const days day = today + days(count * direction);
    if (!has_day(sys_days(day))) continue;
    for (int turn = 0; turn < kMinutesADay; ++turn) {
      const int minute = direction > 0 ? turn : kMinutesADay - 1 - turn;
      if (!hours_[minute / 60] || !minutes_[minute % 60]) continue;
      const Time instant = zone_->to_sys(date::local_seconds(day + minutes(minute)), date::choose::earliest);
      if (direction > 0 ? instant > time : instant <= time) return instant;
    }
  }
  return std::nullopt;
}

}  // namespace meshci::recipes
