#include "probes/cpu/cpu_backend.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>
#include <optional>

#include <Eigen/Core>

#include "probes/cpu/gloo_group.h"

namespace meshci::probes {
namespace {

using Matrix = Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

Buffer allocate(DType dtype, std::size_t rows, std::size_t columns) {
  Buffer buffer{dtype, rows, columns};
  // Even with no rows this is not null, which Gloo relies on.
  buffer.memory = {::operator new(rows * buffer.row_bytes()), [](void* memory) { ::operator delete(memory); }};
  return buffer;
}

std::span<std::byte> bytes_of(const Buffer& buffer) {
  return {static_cast<std::byte*>(buffer.memory.get()), buffer.rows * buffer.row_bytes()};
}

Matrix rows_of(const Buffer& buffer, std::size_t first, std::size_t count) {
  assert(buffer.dtype == DType::f32 && first + count <= buffer.rows);
  return {static_cast<float*>(buffer.memory.get()) + first * buffer.columns, static_cast<Eigen::Index>(count),
          static_cast<Eigen::Index>(buffer.columns)};
}

Matrix matrix_of(const Buffer& buffer) { return rows_of(buffer, 0, buffer.rows); }

std::size_t total(const Sizes& sizes) { return std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}); }

std::vector<std::int64_t> in_bytes(const Sizes& rows, std::size_t row_bytes) {
  std::vector<std::int64_t> bytes;
  for (const std::size_t count : rows) bytes.push_back(static_cast<std::int64_t>(count * row_bytes));
  return bytes;
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(const Launch& launch, std::chrono::milliseconds timeout) : launch_(launch) {
    if (launch.world_size > 1) group_.emplace(launch, timeout);
  }

  std::string_view name() const override { return "cpu"; }
  std::size_t rank() const override { return launch_.rank; }
  std::size_t world_size() const override { return launch_.world_size; }

  Buffer from_host(std::span<const std::byte> bytes, DType dtype, std::size_t columns) override {
    Buffer buffer = allocate(dtype, bytes.size() / (columns * size_of(dtype)), columns);
    assert(bytes_of(buffer).size() == bytes.size());
    std::ranges::copy(bytes, bytes_of(buffer).begin());
    return buffer;
  }

  void to_host(const Buffer& buffer, std::span<std::byte> bytes) override {
    assert(bytes_of(buffer).size() == bytes.size());
    std::ranges::copy(bytes_of(buffer), bytes.begin());
  }

  Buffer gather_rows(const Buffer& x, const Sizes& indices) override {
    Buffer result = allocate(x.dtype, indices.size(), x.columns);
    auto next = bytes_of(result).begin();
    for (const std::size_t row : indices) {
      next = std::ranges::copy(bytes_of(x).subspan(row * x.row_bytes(), x.row_bytes()), next).out;
    }
    return result;
  }

  Buffer grouped_product(const Buffer& x, const Buffer& weights, const Sizes& group_rows) override {
    assert(total(group_rows) == x.rows && weights.rows == group_rows.size() * x.columns);
    Buffer result = allocate(x.dtype, x.rows, weights.columns);
    std::size_t first = 0;
    for (std::size_t group = 0; group < group_rows.size(); ++group) {
      const std::size_t rows = group_rows[group];
      rows_of(result, first, rows).noalias() = rows_of(x, first, rows) * rows_of(weights, group * x.columns, x.columns);
      first += rows;
    }
    return result;
  }

  Buffer add(const Buffer& x, const Buffer& y) override {
    Buffer result = allocate(x.dtype, x.rows, x.columns);
    matrix_of(result) = matrix_of(x) + matrix_of(y);
    return result;
  }

  Buffer scale_rows(const Buffer& x, const Buffer& factors) override {
    assert(factors.rows == x.rows && factors.columns == 1);
    Buffer result = allocate(x.dtype, x.rows, x.columns);
    for (std::size_t row = 0; row < x.rows; ++row) {
      rows_of(result, row, 1) = rows_of(x, row, 1) * rows_of(factors, row, 1)(0, 0);
    }
    return result;
  }

  Buffer sum_rows(const Buffer& x, std::size_t run) override {
    assert(x.rows % run == 0);
    Buffer result = allocate(x.dtype, x.rows / run, x.columns);
    matrix_of(result).setZero();
    for (std::size_t row = 0; row < x.rows; ++row) rows_of(result, row / run, 1) += rows_of(x, row, 1);
    return result;
  }

  Buffer swiglu(const Buffer& x, float alpha, float limit) override {
    assert(x.columns % 2 == 0);
    Buffer result = allocate(x.dtype, x.rows, x.columns / 2);
    const Matrix input = matrix_of(x);
    Matrix output = matrix_of(result);
    for (Eigen::Index i = 0; i < output.size(); ++i) {
      // With the value first, both keep a NaN.
      const float gate = std::min(input(2 * i), limit);
      const float up = std::clamp(input(2 * i + 1), -limit, limit);
      output(i) = gate / (1 + std::exp(-alpha * gate)) * (up + 1);
    }
    return result;
  }

  Buffer all_to_all(const Buffer& x, const Sizes& send_rows, const Sizes& receive_rows) override {
    assert(total(send_rows) == x.rows);
    if (!group_) return x;
    Buffer result = allocate(x.dtype, total(receive_rows), x.columns);
    group_->all_to_all(x.memory.get(), in_bytes(send_rows, x.row_bytes()), result.memory.get(),
                       in_bytes(receive_rows, x.row_bytes()));
    return result;
  }

 private:
  Launch launch_;
  std::optional<GlooGroup> group_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Launch& launch, std::chrono::milliseconds timeout) {
  return std::make_unique<CpuBackend>(launch, timeout);
}

}  // namespace meshci::probes
