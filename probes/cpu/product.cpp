#include <algorithm>

#include <Eigen/Core>

#include "probes/cpu/parts.h"
#include "probes/device/threads.h"
#include "probes/model/routing.h"

namespace meshci::probes {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// The product is made in tiles of at most this side, so that fp32 copies of the operands stay small and in the cache.
constexpr std::size_t kSide = 256;
constexpr double kMultiplicationsAThread = 4e6;

// Copies a block of one of the stacked matrices, or of its transpose.
void load(const Buffer& stack, std::size_t first_row, bool transposed, Range rows, Range columns, Matrix& block) {
  const View from = stack;
  block.resize(static_cast<Eigen::Index>(rows.size()), static_cast<Eigen::Index>(columns.size()));
  float* to = block.data();
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for (std::size_t column = columns.begin; column < columns.end; ++column) {
      *to++ = transposed ? from.get(first_row + column, row) : from.get(first_row + row, column);
    }
  }
}

std::vector<Range> tiles_of(std::size_t size) { return split({0, size}, parts_needed(size, kSide)); }

void multiply_tile(const Product& p, std::size_t batch, Range rows, Range columns) {
  const auto first_row = [&](const Buffer& stack) { return batch * (stack.rows / p.batches); };
  Matrix sum = Matrix::Zero(static_cast<Eigen::Index>(rows.size()), static_cast<Eigen::Index>(columns.size()));
  if (p.accumulate) load(p.out, first_row(p.out), false, rows, columns, sum);
  Matrix left;
  Matrix right;
  for (const Range& depth : tiles_of(p.depth())) {
    load(p.left, first_row(p.left), p.transpose_left, rows, depth, left);
    load(p.right, first_row(p.right), p.transpose_right, depth, columns, right);
    sum.noalias() += left * right;
  }
  const View out = p.out.part(first_row(p.out), p.rows());
  const float* from = sum.data();
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for (std::size_t column = columns.begin; column < columns.end; ++column) out.set(row, column, *from++);
  }
}

}  // namespace

void multiply_on_cpu(const Product& product, std::size_t threads) {
  const std::vector<Range> rows = tiles_of(product.rows());
  const std::vector<Range> columns = tiles_of(product.out.columns);
  const std::size_t tiles = rows.size() * columns.size();
  const double multiplications = static_cast<double>(product.out.count()) * static_cast<double>(product.depth());
  const auto worth = static_cast<std::size_t>(multiplications / kMultiplicationsAThread);
  run_tasks(product.batches * tiles, std::min(threads, worth), [&](std::size_t task, std::size_t /*thread*/) {
    multiply_tile(product, task / tiles, rows[task % tiles / columns.size()], columns[task % columns.size()]);
  });
}

}  // namespace meshci::probes
