// All that the kl probe needs to know of one token, gathered in one pass over its two rows of logits.
//
// With x = reference - its largest and y = candidate - its largest,
//   KL = sum(exp(x) * (x - y)) / sum(exp(x)) + log(sum(exp(y)) / sum(exp(x))).
// Sums over parts of a row can be merged, so a back end cuts the row as it likes. It runs fast fp32 code over the parts
// whose logits are all tame, and leaves the rest to `add`, which alone knows about masks, NaN and overflow.
#pragma once

#include <cmath>
#include <cstdint>

#include "probes/device/dtype.h"

namespace meshci::probes {

// A part is tame if its squares sum to less than this. Sums of many such parts still fit in fp32.
inline constexpr float kTameSquares = 1e30F;

struct KlSums {
  // The softmax of one of the two rows.
  struct Side {
    double top = -HUGE_VAL;
    double total = 0;         // sum(exp(logit - top))
    double squares = 0;       // Over the columns that are finite in both rows.
    std::int64_t greedy = 0;  // The first column that holds `top`.

    // Returns the factor by which exp(logit - top) changes when `top` rises to `new_top`.
    MESHCI_ANY_DEVICE double shrink(double new_top) const { return top == new_top ? 1 : exp(top - new_top); }

    MESHCI_ANY_DEVICE void merge(const Side& other) {
      const double new_top = fmax(top, other.top);
      total = total * shrink(new_top) + other.total * other.shrink(new_top);
      squares += other.squares;
      if (other.top > top || (other.top == top && other.greedy < greedy)) greedy = other.greedy;
      top = new_top;
    }
  };

  Side reference;
  Side candidate;
  double gap = 0;               // sum(exp(x) * (reference - candidate)), less the columns that the candidate masks.
  double dot = 0;               // Over the columns that are finite in both rows.
  double excluded = -HUGE_VAL;  // The largest reference logit that the candidate masks.

  MESHCI_ANY_DEVICE void merge(const KlSums& other) {
    const double top = fmax(reference.top, other.reference.top);
    gap = gap * reference.shrink(top) + other.gap * other.reference.shrink(top);
    reference.merge(other.reference);
    candidate.merge(other.candidate);
    dot += other.dot;
    excluded = fmax(excluded, other.excluded);
  }

  // Adds one column. The logits may be masked, NaN or huge.
  MESHCI_ANY_DEVICE void add(std::int64_t column, double a, double b) {
    if (!(a < HUGE_VAL) || !(b < HUGE_VAL)) {
      gap = NAN;  // A softmax of NaN or +inf is NaN.
      return;
    }
    const bool has_a = a > -HUGE_VAL;
    const bool has_b = b > -HUGE_VAL;
    if (!has_a && !has_b) return;
    KlSums one;
    if (has_a) one.reference = {a, 1, has_b ? a * a : 0, column};
    if (has_b) one.candidate = {b, 1, has_a ? b * b : 0, column};
    if (has_a && has_b) {
      one.gap = a - b;
      one.dot = a * b;
    }
    if (!has_b) one.excluded = a;
    merge(one);
  }

  // The result is infinite if the candidate masks a column that the reference allows, and NaN if a whole row is masked.
  double kl() const {
    const double value =
        gap / reference.total - (reference.top - candidate.top) + std::log(candidate.total / reference.total);
    if (std::isnan(gap) || reference.total == 0 || candidate.total == 0) return NAN;
    if (std::exp(excluded - reference.top) > 0) return HUGE_VAL;
    return value < 0 ? 0 : value;  // Only rounding makes it negative.
  }
};

}  // namespace meshci::probes
