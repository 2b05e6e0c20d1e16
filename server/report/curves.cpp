#include "server/report/curves.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "server/report/document_codec.h"
#include "store/history/comparison.h"

namespace meshci::report {
namespace {

// A band is relative to the larger of the two losses, so it reaches a little further from zero than towards it.
void set_band(const Band& band, CurvePoint& point) {
  const double loss = *point.expected.loss;
  if (!std::isfinite(loss) || !std::isfinite(band.absolute) || band.relative >= 1) return;
  const double inwards = band.around(std::abs(loss));
  const double outwards = inwards / (1 - band.relative);
  point.low = loss - (loss < 0 ? outwards : inwards);
  point.high = loss + (loss < 0 ? inwards : outwards);
}

double badness_of(const CurvePoint& point) {
  if (!point.step.loss) return -1;
  if (point.step.has_non_finite_loss()) return INFINITY;
  return std::abs(*point.step.loss - (point.low ? *point.expected.loss : 0));
}

std::vector<CurvePoint> thinned(const std::vector<CurvePoint>& all, std::size_t limit) {
  constexpr std::size_t kKeptOfEach = 3;
  const std::size_t width = (all.size() / ((limit - 1) / kKeptOfEach)) + 1;
  std::set<const CurvePoint*> kept = {&all.back()};
  for (std::size_t first = 0; first < all.size(); first += width) {
    const auto some = std::span(all).subspan(first, std::min(width, all.size() - first));
    kept.insert({some.data(), &*std::ranges::max_element(some, {}, badness_of),
                 &*std::ranges::max_element(some, {}, [](const CurvePoint& one) { return one.step.mem_gib; })});
  }
  std::vector<CurvePoint> points;
  points.reserve(kept.size());
  for (const CurvePoint* point : kept) points.push_back(*point);
  return points;
}

// A chart leaves a gap for null.
std::optional<double> if_finite(std::optional<double> value) {
  return value && std::isfinite(*value) ? value : std::nullopt;
}

}  // namespace

std::vector<CurvePoint> curve_points(const Curve& run, const Reference& reference, std::size_t limit) {
  std::map<std::int64_t, CurvePoint> by_step;
  for (const Step& step : run) by_step[*step.number].step = step;
  bool is_first = true;
  for (const Step& step : reference.curve) {
    CurvePoint& point = by_step[*step.number];
    point.step.number = step.number;
    point.expected = step;
    if (step.loss) set_band(std::exchange(is_first, false) ? reference.first_loss : reference.loss, point);
  }
  std::vector<CurvePoint> points;
  points.reserve(by_step.size());
  for (const auto& entry : by_step) points.push_back(entry.second);
  return points.size() > limit ? thinned(points, limit) : points;
}

CurvesDocument curves_document(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                               const Attempt& attempt, std::size_t limit) {
  const Curves run = store.attempts.curves_of(attempt.id);
  std::vector<Reference> references = history::references_of(store, pipeline, job, attempt, store.jobs.work_of(job.id));
  references.resize(std::max(references.size(), run.size()), {.capacity_gib = references.at(0).capacity_gib});
  const auto curves_of = [&](std::size_t phase) {
    const Reference& reference = references[phase];
    return PhaseCurves{reference.name, reference.capacity_gib, curve_points(curve_in(run, phase), reference, limit)};
  };
  CurvesDocument document{curves_of(0)};
  for (std::size_t phase = 1; phase < references.size(); ++phase) document.later.push_back(curves_of(phase));
  return document;
}

void fields(const CurvePoint& it, auto&& field) {
  fields(it.step, field);
  field("expected_loss", if_finite(it.expected.loss));
  field("expected_grad_norm", if_finite(it.expected.grad_norm));
  field("expected_step_time", if_finite(it.expected.seconds));
  field("expected_mem", if_finite(it.expected.mem_gib));
  field("expected_tps", if_finite(it.expected.tps));
  field("low", if_finite(it.low));
  field("high", if_finite(it.high));
}

void fields(const PhaseCurves& it, auto&& field) {
  field("reference", unless_empty(it.reference));
  field("capacity_gib", if_finite(it.capacity_gib));
  field("points", it.points);
}

void fields(const CurvesDocument& it, auto&& field) {
  fields(it.first, field);
  field("later_phases", it.later);
}

MESHCI_API_DOCUMENT(CurvesDocument);

}  // namespace meshci::report
