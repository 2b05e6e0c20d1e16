#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "probes/dtype.h"

namespace meshci::probes {

// A view of `values`, which must outlive it.
struct NamedTensor {
  template <typename T>
  NamedTensor(std::string identifier, std::vector<std::size_t> sizes, const std::vector<T>& values)
      : name(std::move(identifier)),
        shape(std::move(sizes)),
        dtype(dtype_of<T>()),
        bytes(std::as_bytes(std::span(values))) {}

  // Written as it is, so it must need no escaping in JSON.
  std::string name;
  std::vector<std::size_t> shape;
  DType dtype;
  std::span<const std::byte> bytes;
};

// Throws if the file cannot be written.
void write_safetensors(const std::string& path, const std::vector<NamedTensor>& tensors);

}  // namespace meshci::probes
