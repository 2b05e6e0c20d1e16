#include <algorithm>

#include "probes/checks/train.h"
#include "probes/checks/verdict.h"
#include "probes/model/trainer.h"

namespace meshci::probes {
namespace {

// A short step is lost in fp32's rounding. A long one is distorted by the loss's curvature, most where the loss is
// steep.
constexpr double kLongestMove = 0.015;
constexpr double kLargestRise = 0.01;
constexpr double kTolerance = 2e-2;
// Rounding blurs a slope by a few millionths, so no error is measured against a slope smaller than this.
constexpr double kLeastSlope = 1e-3;

// Returns the slope of the loss along `direction`, by central differences.
double slope_along(Backend& backend, Trainer& trainer, const Buffer& weight, const Buffer& direction, double length,
                   double distance) {
  const Buffer start = backend.allocate_like(weight);
  backend.copy(start, weight);
  const auto loss_at = [&](double move) {
    backend.run(kernels::Add{weight, start, direction, static_cast<float>(move / length)}, weight);
    return trainer.evaluate(0);
  };
  const double ahead = loss_at(distance);
  const double behind = loss_at(-distance);
  backend.copy(weight, start);
  return (ahead - behind) / (2 * distance);
}

}  // namespace

GradientCheck check_gradients(Backend& backend, const ModelSizes& sizes, const Method& method) {
  assert(method.dtype == DType::f32);
  const Mesh mesh{.microbatch = 2};
  const StandalonePlace standalone(backend, mesh, 0);
  Trainer trainer(backend, sizes, method, mesh, standalone.place());
  trainer.find_gradients(0);

  GradientCheck check{.tolerance = kTolerance};
  std::uint64_t seed = 0;
  for (const Parameter& parameter : trainer.model().parameters()) {
    const Buffer& grad = parameter.grad();
    const Buffer random = backend.allocate_like(grad);
    backend.run(kernels::Fill{random, 0, 1, ++seed}, random);
    const double steepest = std::sqrt(dot_of(backend, grad, grad));
    // The gradient's own direction shows an error in its size. Only a random direction can show a missing component.
    for (const Buffer& direction : {grad, random}) {
      const double length = std::sqrt(dot_of(backend, direction, direction));

      const bool is_own = direction.data() == grad.data();
      const double scale = is_own ? steepest : steepest / std::sqrt(static_cast<double>(grad.count()));
      const double distance = std::min(kLongestMove, kLargestRise / scale);
      const double want = slope_along(backend, trainer, parameter.shard(), direction, length, distance);
      check.error =
          worse(check.error, std::abs(dot_of(backend, grad, direction) / length - want) / std::max(scale, kLeastSlope));
    }
  }
  return check;
}

}  // namespace meshci::probes
