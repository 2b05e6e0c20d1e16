// All that a probe asks of a machine: buffers, kernels and collectives. Nothing here knows of experts or verdicts.
#pragma once

#include <cassert>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "probes/dtype.h"

namespace meshci::probes {

// A row-major matrix that never changes once made. It may have no rows.
struct Buffer {
  DType dtype = DType::f32;
  std::size_t rows = 0;
  std::size_t columns = 0;
  // It may be on a device, so only the back end that made it may look inside.
  std::shared_ptr<void> memory;

  std::size_t row_bytes() const { return columns * size_of(dtype); }
};

using Sizes = std::vector<std::size_t>;

// One rank's device and its links to the other ranks. A call throws if either fails, and every wait has a deadline.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  virtual std::size_t rank() const = 0;
  virtual std::size_t world_size() const = 0;

  virtual Buffer from_host(std::span<const std::byte> bytes, DType dtype, std::size_t columns) = 0;
  // Waits for the work that produces `buffer`.
  virtual void to_host(const Buffer& buffer, std::span<std::byte> bytes) = 0;

  // Row i of the result is row indices[i] of x.
  virtual Buffer gather_rows(const Buffer& x, const Sizes& indices) = 0;
  // Multiplies the g-th run of group_rows[g] rows of x by the g-th matrix stacked in `weights`. A run may be empty.
  virtual Buffer grouped_product(const Buffer& x, const Buffer& weights, const Sizes& group_rows) = 0;
  virtual Buffer add(const Buffer& x, const Buffer& y) = 0;
  // `factors` is one column.
  virtual Buffer scale_rows(const Buffer& x, const Buffer& factors) = 0;
  // Row i of the result is the sum of the i-th run of `run` rows.
  virtual Buffer sum_rows(const Buffer& x, std::size_t run) = 0;
  // Columns alternate gate, up. With gate <= limit and |up| <= limit enforced, each pair gives
  // gate * sigmoid(alpha * gate) * (up + 1).
  virtual Buffer swiglu(const Buffer& x, float alpha, float limit) = 0;

  // Sends the r-th run of send_rows[r] rows to rank r, and returns what arrives in rank order. Every rank must call it.
  virtual Buffer all_to_all(const Buffer& x, const Sizes& send_rows, const Sizes& receive_rows) = 0;
};

template <typename T>
Buffer upload(Backend& backend, std::span<const T> values, std::size_t columns) {
  return backend.from_host(std::as_bytes(values), dtype_of<T>(), columns);
}

template <typename T>
std::vector<T> download(Backend& backend, const Buffer& buffer) {
  assert(buffer.dtype == dtype_of<T>());
  std::vector<T> values(buffer.rows * buffer.columns);
  backend.to_host(buffer, std::as_writable_bytes(std::span(values)));
  return values;
}

}  // namespace meshci::probes
