#include "probes/safetensors.h"

#include <bit>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "probes/wire.h"

namespace meshci::probes {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are written as they lie in memory");

std::string json_list(const std::vector<std::size_t>& numbers) {
  std::string items;
  for (const std::size_t number : numbers) items += (items.empty() ? "" : ",") + std::to_string(number);
  return "[" + items + "]";
}

std::string header_of(const std::vector<NamedTensor>& tensors) {
  std::string entries;
  std::size_t offset = 0;
  for (const NamedTensor& tensor : tensors) {
    const std::size_t end = offset + tensor.bytes.size();
    entries += (entries.empty() ? "\"" : ",\"") + tensor.name + R"(":{"dtype":")" +
               (tensor.dtype == DType::f32 ? "F32" : "I32") + R"(","shape":)" + json_list(tensor.shape) +
               R"(,"data_offsets":)" + json_list({offset, end}) + "}";
    offset = end;
  }
  std::string header = "{" + entries + "}";
  // Readers map the file, and need its data aligned.
  while (header.size() % kNumberSize != 0) header += ' ';
  return header;
}

}  // namespace

void write_safetensors(const std::string& path, const std::vector<NamedTensor>& tensors) {
  const std::string header = header_of(tensors);
  std::ofstream file(path, std::ios::binary);
  file << encode_number(header.size()) << header;
  for (const NamedTensor& tensor : tensors) {
    file.write(reinterpret_cast<const char*>(tensor.bytes.data()), static_cast<std::streamsize>(tensor.bytes.size()));
  }
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

}  // namespace meshci::probes
