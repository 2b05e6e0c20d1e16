#include <algorithm>
#include <cmath>

#include "probes/checks/moe_case.h"

namespace meshci::probes {
namespace {

using Vector = std::vector<double>;

constexpr double kAlpha = 1.702;
constexpr double kLimit = 7;

// y = x * weights[expert] + bias[expert]
struct Affine {
  const std::vector<float>& weights;
  const std::vector<float>& bias;
  std::size_t expert;
  std::size_t columns;

  Vector forward(const Vector& x) const {
    const auto start = std::span(bias).subspan(expert * columns, columns);
    Vector y(start.begin(), start.end());
    for (std::size_t row = 0; row < x.size(); ++row) {
      const std::size_t offset = (expert * x.size() + row) * columns;
      for (std::size_t column = 0; column < columns; ++column) y[column] += x[row] * weights[offset + column];
    }
    return y;
  }

  // Adds to the gradient of the weights, and returns that of x.
  Vector backward(const Vector& x, const Vector& y_grad, Vector& weights_grad) const {
    Vector x_grad(x.size());
    for (std::size_t row = 0; row < x.size(); ++row) {
      const std::size_t offset = (expert * x.size() + row) * columns;
      for (std::size_t column = 0; column < columns; ++column) {
        x_grad[row] += y_grad[column] * weights[offset + column];
        weights_grad[offset + column] += x[row] * y_grad[column];
      }
    }
    return x_grad;
  }
};

// The forward pass of one row through one expert.
struct Pass {
  Pass(const MoeCase& moe, std::span<const float> row, std::size_t expert)
      : first{moe.gate_up_proj, moe.gate_up_proj_bias, expert, 2 * moe.shape.inner},
        second{moe.down_proj, moe.down_proj_bias, expert, moe.shape.width},
        x(row.begin(), row.end()),
        h(first.forward(x)) {
    for (std::size_t i = 0; i < moe.shape.inner; ++i) inner.push_back(gate(i) * sigmoid(i) * (up(i) + 1));
    y = second.forward(inner);
  }

  double gate(std::size_t i) const { return std::min(h[2 * i], kLimit); }
  double up(std::size_t i) const { return std::clamp(h[2 * i + 1], -kLimit, kLimit); }
  double sigmoid(std::size_t i) const { return 1 / (1 + std::exp(-kAlpha * gate(i))); }

  Vector h_grad(const Vector& inner_grad) const {
    Vector grad(h.size());
    for (std::size_t i = 0; i < inner.size(); ++i) {
      const double s = sigmoid(i);
      if (gate(i) == h[2 * i]) grad[2 * i] = inner_grad[i] * (up(i) + 1) * (s + gate(i) * kAlpha * s * (1 - s));
      if (up(i) == h[2 * i + 1]) grad[2 * i + 1] = inner_grad[i] * gate(i) * s;
    }
    return grad;
  }

  Affine first, second;
  Vector x, h, inner, y;
};

std::span<const float> row_of(const std::vector<float>& tensor, std::size_t row, std::size_t columns) {
  return std::span(tensor).subspan(row * columns, columns);
}

void add_to_row(Vector& tensor, std::size_t row, const Vector& values) {
  for (std::size_t i = 0; i < values.size(); ++i) tensor[row * values.size() + i] += values[i];
}

}  // namespace

MoeResult<double> reference_result(const MoeCase& moe, DownBias down_bias) {
  const MoeShape& shape = moe.shape;
  MoeResult<double> result{.output = Vector(moe.hidden.size())};
  const auto inputs = inputs_of(shape);
  for (std::size_t i = 0; i < kMoeInputs; ++i) result.grads[i].resize((moe.*inputs[i].values).size());
  auto& [hidden_grad, probs_grad, gate_up_grad, gate_up_bias_grad, down_grad, down_bias_grad] = result.grads;

  for (std::size_t slot = 0; slot < shape.tokens * shape.top_k; ++slot) {
    const std::size_t token = slot / shape.top_k;
    const auto expert = static_cast<std::size_t>(moe.router_indices[slot]);
    const double p = moe.router_probs[slot];
    const Pass pass(moe, row_of(moe.hidden, token, shape.width), expert);

    Vector y_grad(shape.width);
    for (std::size_t i = 0; i < shape.width; ++i) {
      const double grad = moe.output_grad[token * shape.width + i];
      const double outside = down_bias == DownBias::unweighted ? moe.down_proj_bias[expert * shape.width + i] : 0;
      result.output[token * shape.width + i] += p * (pass.y[i] - outside) + outside;
      probs_grad[slot] += grad * (pass.y[i] - outside);
      down_bias_grad[expert * shape.width + i] += down_bias == DownBias::unweighted ? grad : p * grad;
      y_grad[i] = p * grad;
    }
    const Vector h_grad = pass.h_grad(pass.second.backward(pass.inner, y_grad, down_grad));
    add_to_row(gate_up_bias_grad, expert, h_grad);
    add_to_row(hidden_grad, token, pass.first.backward(pass.x, h_grad, gate_up_grad));
  }
  return result;
}

std::vector<double> expert_output(const MoeCase& moe, std::span<const float> x, std::size_t expert) {
  return Pass(moe, x, expert).y;
}

double distance_to_clamp(const MoeCase& moe, std::size_t token) {
  double least = HUGE_VAL;
  for (std::size_t slot = token * moe.shape.top_k; slot < (token + 1) * moe.shape.top_k; ++slot) {
    const Vector h = Pass(moe, row_of(moe.hidden, token, moe.shape.width), moe.router_indices[slot]).h;
    for (std::size_t i = 0; i < h.size(); ++i) {
      least = std::min(least, std::abs((i % 2 == 0 ? h[i] : std::abs(h[i])) - kLimit));
    }
  }
  return least;
}

}  // namespace meshci::probes
