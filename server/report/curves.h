#pragma once

// An attempt's steps beside their reference, ready to be drawn.

#include <string>

#include "common/core/step.h"
#include "store/sql/store.h"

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

struct PhaseCurves {
  std::string reference;  // Its name. Empty if there is none.
  std::optional<double> capacity_gib;
  std::vector<CurvePoint> points;
};

struct CurvesDocument {
  PhaseCurves first;
  std::vector<PhaseCurves> later;
};

CurvesDocument curves_document(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                               const Attempt& attempt, std::size_t limit);

}  // namespace meshci::report
