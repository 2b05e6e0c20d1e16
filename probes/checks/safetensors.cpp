#include "probes/checks/safetensors.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <fstream>
#include <functional>
#include <numeric>
#include <system_error>

#include "probes/ranks/wire.h"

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

std::size_t StoredTensor::count() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

InputFile::InputFile(std::string path) : path_(std::move(path)), fd_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (fd_ < 0) throw std::system_error(errno, std::generic_category(), "cannot read " + path_);
}

InputFile::~InputFile() { close(fd_); }

// mmap would save this copy, but a file that shrinks or a server that goes away would then raise SIGBUS.
void InputFile::read(std::size_t offset, std::span<std::byte> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(fd_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) throw std::runtime_error(path_ + " became shorter while it was read");
    if (count < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot read " + path_);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

}  // namespace meshci::probes
