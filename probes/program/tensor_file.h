// Reads safetensors files that other programs wrote. Faults are Refusals that name the file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "probes/checks/safetensors.h"

namespace meshci::probes {

class TensorFile {
 public:
  // Reads only the header.
  explicit TensorFile(std::string path);

  bool has(const std::string& name) const;
  // These two take F32, F16 or BF16.
  StoredTensor locate(const std::string& name) const;
  std::vector<float> floats(const std::string& name) const;
  // This takes I32 or I64, each from 0 up to below `limit`.
  std::vector<std::int32_t> indices(const std::string& name, std::size_t limit) const;

  // Refuses a tensor of another shape, apart from leading axes of 1. `source` says where `shape` comes from.
  void require_shape(const std::string& name, const std::vector<std::size_t>& shape, const std::string& source) const;
  // Refuses a tensor that has another number of axes, or is empty.
  std::vector<std::size_t> shape_of(const std::string& name, std::size_t axes) const;

 private:
  struct Entry {
    std::string dtype;
    std::vector<std::size_t> shape;
    std::size_t offset;
    std::size_t bytes;
  };

  Entry entry(const std::string& name) const;
  std::vector<std::byte> bytes_of(const Entry& entry) const;
  [[noreturn]] void refuse(const std::string& why) const;

  std::string path_;
  std::size_t data_start_ = 0;
  std::size_t data_bytes_ = 0;
  std::shared_ptr<const nlohmann::json> header_;
};

}  // namespace meshci::probes
