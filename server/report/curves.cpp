#include "server/report/curves.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include <nlohmann/json.hpp>

#include "common/core/json.h"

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

Json phase_json(const Curve& run, const Reference& reference, std::size_t limit) {
  const auto number = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json json = {{"reference", reference.name.empty() ? Json() : Json(reference.name)},
               {"capacity_gib", number(reference.capacity_gib)},
               {"points", Json::array()}};
  for (const CurvePoint& point : curve_points(run, reference, limit)) {
    json["points"]
        .emplace_back(point.step)
        .update({{"expected_loss", number(point.expected.loss)},
                 {"expected_grad_norm", number(point.expected.grad_norm)},
                 {"expected_step_time", number(point.expected.seconds)},
                 {"expected_mem", number(point.expected.mem_gib)},
                 {"expected_tps", number(point.expected.tps)},
                 {"low", number(point.low)},
                 {"high", number(point.high)}});
  }
  return json;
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

std::string curves_json(const Curves& run, std::vector<Reference> references, std::size_t limit) {
  references.resize(std::max(references.size(), run.size()), {.capacity_gib = references.at(0).capacity_gib});
  Json json = phase_json(curve_in(run, 0), references[0], limit);
  json["later_phases"] = Json::array();
  for (std::size_t phase = 1; phase < references.size(); ++phase)
    json["later_phases"].push_back(phase_json(curve_in(run, phase), references[phase], limit));
  return to_text(json) + "\n";
}

}  // namespace meshci::report
