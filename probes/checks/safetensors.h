#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "probes/device/dtype.h"

namespace meshci::probes {

// A view of `values`, which must outlive it.
struct NamedTensor {
  template <typename T>
  NamedTensor(std::string identifier, std::vector<std::size_t> sizes, const std::vector<T>& values)
      : name(std::move(identifier)),
        shape(std::move(sizes)),
        dtype(dtype_of<T>()),
        bytes(std::as_bytes(std::span(values))) {}

  // It is written as it is, so it must need no escaping in JSON.
  std::string name;
  std::vector<std::size_t> shape;
  DType dtype;
  std::span<const std::byte> bytes;
};

// Throws if the file cannot be written.
void write_safetensors(const std::string& path, const std::vector<NamedTensor>& tensors);

// Where a tensor lies in a file. Finding that takes a JSON parser, so it is the program's job.
struct StoredTensor {
  std::string path;
  DType dtype = DType::f32;
  std::vector<std::size_t> shape;
  std::size_t offset = 0;

  std::size_t count() const;
};

// Any thread may read. Failures are exceptions.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  ~InputFile();

  void read(std::size_t offset, std::span<std::byte> bytes) const;

 private:
  std::string path_;
  int fd_;
};

}  // namespace meshci::probes
