#pragma once

#include <bitset>
#include <optional>
#include <string>

#include "common/core/error.h"
#include "common/core/time.h"

namespace date {
class time_zone;  // NOLINT(readability-identifier-naming): it is that library's.
}

namespace meshci::recipes {

// Five fields, in a time zone. A local time that the clocks skip fires when they have jumped, and one that they repeat
// fires the first time.
class Cron {
 public:
  static Result<Cron> parse(const std::string& expression, const std::string& zone);

  Time next_after(Time time) const { return nearest(time, 1).value(); }
  Time latest_until(Time time) const { return nearest(time, -1).value(); }

 private:
  using Field = std::bitset<60>;

  std::optional<Time> nearest(Time time, int direction) const;
  bool has_day(std::chrono::sys_days day) const;

  Field minutes_;
  Field hours_;
  Field days_;
  Field months_;
  Field weekdays_;
  bool needs_both_days_ = false;  // As in Vixie's cron: either will do, unless one begins with a star.
  const date::time_zone* zone_ = nullptr;
};

}  // namespace meshci::recipes
