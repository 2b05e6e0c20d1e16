#pragma once

#include <cassert>
#include <cstddef>
#include <memory>
#include <vector>

#include "probes/device/dtype.h"

namespace meshci::probes {

using Sizes = std::vector<std::size_t>;

// What a kernel sees of a buffer of f32 or bf16.
struct View {
  void* data = nullptr;
  bool is_bf16 = false;
  std::size_t columns = 0;

  MESHCI_ANY_DEVICE float get(std::size_t row, std::size_t column) const {
    const std::size_t at = row * columns + column;
    return is_bf16 ? from_bf16(static_cast<const std::uint16_t*>(data)[at]) : static_cast<const float*>(data)[at];
  }

  MESHCI_ANY_DEVICE void set(std::size_t row, std::size_t column, float value) const {
    const std::size_t at = row * columns + column;
    if (is_bf16) {
      static_cast<std::uint16_t*>(data)[at] = to_bf16(value);
    } else {
      static_cast<float*>(data)[at] = value;
    }
  }
};

// A row-major matrix, which may have no rows. Copies and parts share its memory. That may be on a device, so only
// kernels and the back end that made it may look inside.
struct Buffer {
  DType dtype = DType::f32;
  std::size_t rows = 0;
  std::size_t columns = 1;
  std::shared_ptr<void> memory;

  std::size_t count() const { return rows * columns; }
  std::size_t bytes() const { return count() * size_of(dtype); }
  void* data() const { return memory.get(); }

  Buffer part(std::size_t first_row, std::size_t row_count) const {
    assert(first_row + row_count <= rows);
    void* const start = static_cast<std::byte*>(data()) + first_row * columns * size_of(dtype);
    return {dtype, row_count, columns, {memory, start}};
  }

  Buffer with_columns(std::size_t new_columns) const {
    assert(count() % new_columns == 0);
    return {dtype, count() / new_columns, new_columns, memory};
  }

  operator View() const {
    assert(dtype == DType::f32 || dtype == DType::bf16);
    return {data(), dtype == DType::bf16, columns};
  }

  const std::int32_t* integers() const {
    assert(dtype == DType::i32);
    return static_cast<const std::int32_t*>(data());
  }
};

}  // namespace meshci::probes
