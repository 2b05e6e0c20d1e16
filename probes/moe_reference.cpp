#include "probes/moe_reference.h"

#include <algorithm>
#include <cmath>

namespace meshci::probes {
namespace {

// x * weights[expert] + bias[expert], which has `columns` elements.
std::vector<double> affine(const std::vector<double>& x, const std::vector<float>& weights,
                           const std::vector<float>& bias, std::size_t expert, std::size_t columns) {
  const auto start = std::span(bias).subspan(expert * columns, columns);
  std::vector<double> y(start.begin(), start.end());
  for (std::size_t row = 0; row < x.size(); ++row) {
    const std::size_t offset = (expert * x.size() + row) * columns;
    for (std::size_t column = 0; column < columns; ++column) y[column] += x[row] * weights[offset + column];
  }
  return y;
}

std::vector<double> expert_output(const MoeCase& moe, const std::vector<double>& x, std::size_t expert) {
  const std::vector<double> h = affine(x, moe.gate_up_proj, moe.gate_up_proj_bias, expert, 2 * moe.shape.inner);
  std::vector<double> inner(moe.shape.inner);
  for (std::size_t i = 0; i < inner.size(); ++i) {
    const double gate = std::min<double>(h[2 * i], kSwigluLimit);
    const double up = std::clamp<double>(h[2 * i + 1], -kSwigluLimit, kSwigluLimit);
    inner[i] = gate / (1 + std::exp(-kSwigluAlpha * gate)) * (up + 1);
  }
  return affine(inner, moe.down_proj, moe.down_proj_bias, expert, moe.shape.width);
}

}  // namespace

std::vector<double> reference_output(const MoeCase& moe) {
  const MoeShape& shape = moe.shape;
  std::vector<double> output(shape.tokens * shape.width);
  for (std::size_t slot = 0; slot < shape.tokens * shape.top_k; ++slot) {
    const std::size_t offset = slot / shape.top_k * shape.width;
    const auto x = std::span(moe.hidden).subspan(offset, shape.width);
    const std::vector<double> y = expert_output(moe, {x.begin(), x.end()}, moe.router_indices[slot]);
    for (std::size_t i = 0; i < shape.width; ++i) output[offset + i] += moe.router_probs[slot] * y[i];
  }
  return output;
}

}  // namespace meshci::probes
