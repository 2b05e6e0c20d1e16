#pragma once

// An attempt's steps beside their reference, ready to be drawn.

#include <string>

#include "common/core/reference.h"

namespace meshci::report {

// One step of the run, or of the reference alone.
struct CurvePoint {
  Step step;
  Step expected;
  std::optional<double> low;  // The losses that pass.
  std::optional<double> high;
};

// At most `limit` points. Of the steps that one point stands for, the worst loss and the highest memory are kept.
std::vector<CurvePoint> curve_points(const Curve& run, const Reference& reference, std::size_t limit);

// There is a reference for the first phase at least. The others go under `later_phases`.
std::string curves_json(const Curves& run, std::vector<Reference> references, std::size_t limit);

}  // namespace meshci::report
