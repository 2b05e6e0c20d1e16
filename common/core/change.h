#pragma once

#include <cstddef>

#include "common/core/names.h"

namespace meshci {

enum class ChangeKind { confirmed, suspect, drift };
constexpr auto names_of(ChangeKind) { return name_list("confirmed", "suspect", "drift"); }

// A move in one series of numbers.
struct Change {
  ChangeKind kind = ChangeKind::confirmed;
  std::size_t index = 0;  // The first value after the change. For a drift, the first value of it.
  std::size_t last = 0;   // The last value of the new level, or of the drift.
  double before = 0;
  double after = 0;
};

}  // namespace meshci
