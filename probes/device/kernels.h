// The arithmetic of a layer, written once for both back ends.
//
// A kernel is called for each row, by a team of lanes that share the row's columns: one lane on a CPU, a block of
// threads on a GPU. Every lane of a team must make the same calls to `sum` and `max`.
#pragma once

#include <cmath>
#include <cstdint>
#include <variant>

#include "probes/device/buffer.h"

namespace meshci::probes {

// SplitMix64's finaliser: seeded values that any rank can compute for any index.
MESHCI_ANY_DEVICE inline std::uint64_t mix(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = (seed * 0xD1342543DE82EF95U) + (index + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

// Returns a value that is uniform in [-1, 1).
MESHCI_ANY_DEVICE inline float seeded(std::uint64_t seed, std::uint64_t index) {
  return static_cast<float>(mix(seed, index) >> 40U) * 0x1p-23F - 1;
}

namespace kernels {

// out = centre + spread * seeded(seed, first + the element's index)
struct Fill {
  View out;
  float centre = 0;
  float spread = 0;
  std::uint64_t seed = 0;
  std::uint64_t first = 0;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    for (std::size_t c = lanes.first(); c < out.columns; c += lanes.step()) {
      out.set(row, c, spread == 0 ? centre : centre + spread * seeded(seed, first + row * out.columns + c));
    }
  }
};

// out = x + factor * y, or x alone if there is no y. The three may differ in dtype, and `out` may be `x`.
struct Add {
  View out, x, y;
  float factor = 1;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    for (std::size_t c = lanes.first(); c < out.columns; c += lanes.step()) {
      out.set(row, c, y.data != nullptr ? x.get(row, c) + factor * y.get(row, c) : x.get(row, c));
    }
  }
};

// Row r of `out` is row sources[r] of x.
struct GatherRows {
  View out, x;
  const std::int32_t* sources;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const auto source = static_cast<std::size_t>(sources[row]);
    for (std::size_t c = lanes.first(); c < out.columns; c += lanes.step()) out.set(row, c, x.get(source, c));
  }
};

// Row r of `out` is the sum of the rows of x that `sources` lists from starts[r] to starts[r + 1]. Unlike atomic adds,
// this gives the same bits every time.
struct SumRows {
  View out, x;
  const std::int32_t* starts;
  const std::int32_t* sources;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    for (std::size_t c = lanes.first(); c < out.columns; c += lanes.step()) {
      float sum = 0;
      for (std::int32_t k = starts[row]; k < starts[row + 1]; ++k) sum += x.get(sources[k], c);
      out.set(row, c, sum);
    }
  }
};

// `factors` is one column.
struct ScaleRows {
  View out, x, factors;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const float factor = factors.get(row, 0);
    for (std::size_t c = lanes.first(); c < out.columns; c += lanes.step()) out.set(row, c, factor * x.get(row, c));
  }
};

template <typename Lanes>
MESHCI_ANY_DEVICE float dot(const View& x, const View& y, std::size_t row, const Lanes& lanes) {
  float sum = 0;
  for (std::size_t c = lanes.first(); c < x.columns; c += lanes.step()) sum += x.get(row, c) * y.get(row, c);
  return lanes.sum(sum);
}

// `out` is one column.
struct DotRows {
  View out, x, y;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const float sum = dot(x, y, row, lanes);
    if (lanes.first() == 0) out.set(row, 0, sum);
  }
};

inline constexpr float kSwigluAlpha = 1.702F;
inline constexpr float kSwigluLimit = 7;

// gpt-oss's activation, for one pair of neighbouring columns. The clamps keep a NaN.
struct SwigluPair {
  MESHCI_ANY_DEVICE SwigluPair(const View& x, std::size_t row, std::size_t pair)
      : gate(x.get(row, 2 * pair)), up(x.get(row, 2 * pair + 1)) {
    gate_clamped = gate > kSwigluLimit;
    up_clamped = fabsf(up) > kSwigluLimit;
    if (gate_clamped) gate = kSwigluLimit;
    if (up_clamped) up = copysignf(kSwigluLimit, up);
    sigmoid = 1 / (1 + expf(-kSwigluAlpha * gate));
  }

  float gate, up, sigmoid;
  bool gate_clamped, up_clamped;
};

struct Swiglu {
  View out, x;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    for (std::size_t c = lanes.first(); c < out.columns; c += lanes.step()) {
      const SwigluPair p(x, row, c);
      out.set(row, c, p.gate * p.sigmoid * (p.up + 1));
    }
  }
};

struct SwigluGrad {
  View x_grad, x, out_grad;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    for (std::size_t c = lanes.first(); c < out_grad.columns; c += lanes.step()) {
      const SwigluPair p(x, row, c);
      const float grad = out_grad.get(row, c);
      const float slope = p.sigmoid * (1 + kSwigluAlpha * p.gate * (1 - p.sigmoid));
      x_grad.set(row, 2 * c, p.gate_clamped ? 0 : grad * slope * (p.up + 1));
      x_grad.set(row, 2 * c + 1, p.up_clamped ? 0 : grad * p.gate * p.sigmoid);
    }
  }
};

template <typename Lanes>
MESHCI_ANY_DEVICE float inverse_rms(const View& x, std::size_t row, const Lanes& lanes) {
  return 1 / sqrtf(dot(x, x, row, lanes) / static_cast<float>(x.columns) + 1e-5F);
}

// `weight` is one row.
struct RmsNorm {
  View out, x, weight;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const float scale = inverse_rms(x, row, lanes);
    for (std::size_t c = lanes.first(); c < x.columns; c += lanes.step()) {
      out.set(row, c, x.get(row, c) * scale * weight.get(0, c));
    }
  }
};

// The weight's gradient is the sum of the rows of `weight_grads`.
struct RmsNormGrad {
  View x_grad, weight_grads, x, weight, out_grad;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const float scale = inverse_rms(x, row, lanes);
    float along = 0;
    for (std::size_t c = lanes.first(); c < x.columns; c += lanes.step()) {
      along += out_grad.get(row, c) * weight.get(0, c) * x.get(row, c) * scale;
    }
    along = lanes.sum(along) / static_cast<float>(x.columns);
    for (std::size_t c = lanes.first(); c < x.columns; c += lanes.step()) {
      const float normal = x.get(row, c) * scale;
      x_grad.set(row, c, scale * (out_grad.get(row, c) * weight.get(0, c) - normal * along));
      weight_grads.set(row, c, out_grad.get(row, c) * normal);
    }
  }
};

// Rotary embedding of one token's heads. `frequencies` is one row of half a head, and a direction of -1 undoes it.
struct Rope {
  View out, x, frequencies;
  const std::int32_t* positions;
  float direction;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const std::size_t half = frequencies.columns;
    for (std::size_t pair = lanes.first(); pair < x.columns / 2; pair += lanes.step()) {
      const std::size_t c = pair / half * 2 * half + pair % half;
      const float angle = static_cast<float>(positions[row]) * frequencies.get(0, pair % half);
      const float cos = cosf(angle);
      const float sin = direction * sinf(angle);
      const float first = x.get(row, c);
      const float second = x.get(row, c + half);
      out.set(row, c, first * cos - second * sin);
      out.set(row, c + half, second * cos + first * sin);
    }
  }
};

// Holds the maximum and the sum that turn the first `columns` of a row, times `scale`, into probabilities.
struct Normaliser {
  template <typename Lanes>
  MESHCI_ANY_DEVICE Normaliser(const View& x, std::size_t row, std::size_t columns, float factor, const Lanes& lanes)
      : scale(factor) {
    for (std::size_t c = lanes.first(); c < columns; c += lanes.step()) top = fmaxf(top, x.get(row, c));
    top = lanes.max(top);
    for (std::size_t c = lanes.first(); c < columns; c += lanes.step()) total += expf(scale * (x.get(row, c) - top));
    total = lanes.sum(total);
  }

  MESHCI_ANY_DEVICE float probability(float value) const { return expf(scale * (value - top)) / total; }

  float scale;
  float top = -INFINITY;
  float total = 0;
};

// With `queries` set it is causal: row r sees the columns up to first_query + r % queries. `out` may be `x`.
struct Softmax {
  View out, x;
  float scale = 1;
  std::size_t queries = 0;
  std::size_t first_query = 0;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const std::size_t seen = queries == 0 ? x.columns : first_query + row % queries + 1;
    const Normaliser normaliser(x, row, seen, scale, lanes);
    for (std::size_t c = lanes.first(); c < x.columns; c += lanes.step()) {
      out.set(row, c, c < seen ? normaliser.probability(x.get(row, c)) : 0);
    }
  }
};

// `x_grad` may be `out_grad`.
struct SoftmaxGrad {
  View x_grad, out, out_grad;
  float scale = 1;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const float mean = dot(out, out_grad, row, lanes);
    for (std::size_t c = lanes.first(); c < out.columns; c += lanes.step()) {
      x_grad.set(row, c, scale * out.get(row, c) * (out_grad.get(row, c) - mean));
    }
  }
};

// Each token's loss, and the gradient of `weight` times it. `logits_grad` may be `logits`.
struct CrossEntropy {
  View losses, logits_grad, logits;
  const std::int32_t* targets;
  float weight;

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const Normaliser normaliser(logits, row, logits.columns, 1, lanes);
    for (std::size_t c = lanes.first(); c < logits.columns; c += lanes.step()) {
      const float logit = logits.get(row, c);
      const bool is_target = c == static_cast<std::size_t>(targets[row]);
      if (is_target) losses.set(row, 0, logf(normaliser.total) - (logit - normaliser.top));
      logits_grad.set(row, c, weight * (normaliser.probability(logit) - (is_target ? 1.0F : 0.0F)));
    }
  }
};

struct AdamW {
  static constexpr float kBeta1 = 0.9F;
  static constexpr float kBeta2 = 0.95F;
  static constexpr float kDecay = 0.01F;
  // This is larger than usual, so that a gradient that is only rounding noise does not become a whole step.
  static constexpr float kEpsilon = 1e-5F;

  View weight, mean, variance, grad;
  float learning_rate;
  float step;  // Steps count from 1.

  template <typename Lanes>
  MESHCI_ANY_DEVICE void operator()(std::size_t row, const Lanes& lanes) const {
    const float mean_bias = 1 - powf(kBeta1, step);
    const float variance_bias = 1 - powf(kBeta2, step);
    for (std::size_t c = lanes.first(); c < weight.columns; c += lanes.step()) {
      const float g = grad.get(row, c);
      const float m = kBeta1 * mean.get(row, c) + (1 - kBeta1) * g;
      const float v = kBeta2 * variance.get(row, c) + (1 - kBeta2) * g * g;
      const float w = weight.get(row, c);
      mean.set(row, c, m);
      variance.set(row, c, v);
      weight.set(row, c, w - learning_rate * (m / mean_bias / (sqrtf(v / variance_bias) + kEpsilon) + kDecay * w));
    }
  }
};

}  // namespace kernels

using Kernel =
    std::variant<kernels::Fill, kernels::Add, kernels::GatherRows, kernels::SumRows, kernels::ScaleRows,
                 kernels::DotRows, kernels::Swiglu, kernels::SwigluGrad, kernels::RmsNorm, kernels::RmsNormGrad,
                 kernels::Rope, kernels::Softmax, kernels::SoftmaxGrad, kernels::CrossEntropy, kernels::AdamW>;

}  // namespace meshci::probes
