#include "probes/program/tensor_file.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "probes/program/refusal.h"
#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

using Json = nlohmann::json;
using Shape = std::vector<std::size_t>;

// The format's own limit.
constexpr std::size_t kMaxHeaderBytes = 100'000'000;
// For a tensor that is read whole.
constexpr std::size_t kMaxLoadedBytes = 1 << 30;
constexpr std::size_t kMaxNamesShown = 8;

std::optional<Shape> whole_numbers(const Json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() || !std::ranges::all_of(*list, &Json::is_number_unsigned))
    return std::nullopt;
  return list->get<Shape>();
}

Shape without_leading_ones(Shape shape) {
  shape.erase(shape.begin(), std::ranges::find_if(shape, [](std::size_t size) { return size != 1; }));
  return shape;
}

template <typename T>
T value_at(const std::vector<std::byte>& bytes, std::size_t index) {
  T value;
  std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
  return value;
}

}  // namespace

TensorFile::TensorFile(std::string path) : path_(std::move(path)) {
  std::string text(kNumberSize, '\0');
  try {
    // A pipe has no size, and opening one could wait for ever.
    if (std::filesystem::exists(path_) && !std::filesystem::is_regular_file(path_)) refuse("is not a regular file");
    const std::size_t size = std::filesystem::file_size(path_);
    const InputFile file(path_);
    if (size < kNumberSize) refuse(size == 0 ? "is empty" : "is not a safetensors file");
    file.read(0, std::as_writable_bytes(std::span(text)));
    if (text.starts_with("PK\3\4")) refuse("is a zip file, as torch.save writes; save the tensors as safetensors");
    const std::size_t header_bytes = decode_number(text);
    if (header_bytes > kMaxHeaderBytes) refuse("is not a safetensors file");
    if (header_bytes > size - kNumberSize) refuse("is cut short, inside its header");
    text.resize(header_bytes);
    file.read(kNumberSize, std::as_writable_bytes(std::span(text)));
    data_start_ = kNumberSize + header_bytes;
    data_bytes_ = size - data_start_;
  } catch (const std::system_error& error) {
    refuse("cannot be read: " + error.code().message());
  }
  header_ = std::make_shared<Json>(Json::parse(text, nullptr, false));
  if (!header_->is_object()) refuse("is not a safetensors file: its header is not a JSON object");
}

void TensorFile::refuse(const std::string& why) const { throw Refusal(path_ + ": " + why); }

bool TensorFile::has(const std::string& name) const { return header_->contains(name); }

TensorFile::Entry TensorFile::entry(const std::string& name) const {
  if (!has(name)) {
    std::vector<std::string> names;
    for (const auto& item : header_->items()) {
      if (item.key() != "__metadata__" && names.size() < kMaxNamesShown)
        names.push_back("'" + item.key().substr(0, 60) + "'");
    }
    refuse(fmt::format("has no tensor '{}'; it has {}{}", name, fmt::join(names, ", "), names.empty() ? "none" : ""));
  }
  const Json& found = header_->at(name);
  const auto shape = whole_numbers(found, "shape");
  const auto offsets = whole_numbers(found, "data_offsets");
  if (!shape || !offsets || offsets->size() != 2 || offsets->front() > offsets->back() || !found.contains("dtype") ||
      !found["dtype"].is_string()) {
    refuse(fmt::format("the header's entry for '{}' lacks a proper dtype, shape or data_offsets", name));
  }
  Entry entry{found["dtype"], *shape, data_start_ + offsets->front(), offsets->back() - offsets->front()};
  if (offsets->back() > data_bytes_) {
    refuse(fmt::format("is cut short: '{}' lacks its last {} bytes", name, offsets->back() - data_bytes_));
  }
  static const std::map<std::string, std::size_t> sizes{{"F32", 4}, {"F16", 2}, {"BF16", 2}, {"I32", 4}, {"I64", 8}};
  if (const auto size = sizes.find(entry.dtype); size != sizes.end()) {
    std::size_t bytes = size->second;
    const auto overflows = [&](std::size_t axis) { return __builtin_mul_overflow(bytes, axis, &bytes); };
    if (std::ranges::any_of(entry.shape, overflows) || bytes != entry.bytes) {
      refuse(fmt::format("'{}' is {} of shape {}, which does not fill its {} bytes", name, entry.dtype, entry.shape,
                         entry.bytes));
    }
  }
  return entry;
}

StoredTensor TensorFile::locate(const std::string& name) const {
  static const std::map<std::string, DType> dtypes{{"F32", DType::f32}, {"F16", DType::f16}, {"BF16", DType::bf16}};
  const Entry found = entry(name);
  const auto dtype = dtypes.find(found.dtype);
  if (dtype == dtypes.end()) refuse(fmt::format("'{}' is {:.20}; it must be F32, F16 or BF16", name, found.dtype));
  if (found.shape.empty() || found.bytes == 0)
    refuse(fmt::format("'{}' has shape {}, and so no rows", name, found.shape));
  return {path_, dtype->second, found.shape, found.offset};
}

std::vector<std::byte> TensorFile::bytes_of(const Entry& entry) const {
  if (entry.bytes > kMaxLoadedBytes) refuse("has a tensor of over 1 GiB, which is too large for this check");
  std::vector<std::byte> bytes(entry.bytes);
  InputFile(path_).read(entry.offset, bytes);
  return bytes;
}

std::vector<float> TensorFile::floats(const std::string& name) const {
  const StoredTensor tensor = locate(name);
  const std::vector<std::byte> bytes = bytes_of(entry(name));
  std::vector<float> values(tensor.count());
  const auto widen = tensor.dtype == DType::bf16 ? from_bf16 : from_f16;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = tensor.dtype == DType::f32 ? value_at<float>(bytes, i) : widen(value_at<std::uint16_t>(bytes, i));
  }
  return values;
}

std::vector<std::int32_t> TensorFile::indices(const std::string& name, std::size_t limit) const {
  const Entry found = entry(name);
  const bool is_wide = found.dtype == "I64";
  if (!is_wide && found.dtype != "I32") refuse(fmt::format("'{}' is {:.20}; it must be I32 or I64", name, found.dtype));
  const std::vector<std::byte> bytes = bytes_of(found);
  std::vector<std::int32_t> values(bytes.size() / (is_wide ? 8 : 4));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t value = is_wide ? value_at<std::int64_t>(bytes, i) : value_at<std::int32_t>(bytes, i);
    if (value < 0 || std::cmp_greater_equal(value, limit)) {
      refuse(fmt::format("element {} of '{}' is {}; it must be from 0 to {}", i, name, value, limit - 1));
    }
    values[i] = static_cast<std::int32_t>(value);
  }
  return values;
}

void TensorFile::require_shape(const std::string& name, const Shape& shape, const std::string& source) const {
  const Shape own = entry(name).shape;
  if (without_leading_ones(own) != without_leading_ones(shape)) {
    refuse(fmt::format("'{}' has shape {}, but {} calls for {}", name, own, source, shape));
  }
}

Shape TensorFile::shape_of(const std::string& name, std::size_t axes) const {
  const Entry found = entry(name);
  if (found.shape.size() != axes || std::ranges::count(found.shape, 0) > 0) {
    refuse(fmt::format("'{}' has shape {}; it must have {} axes, none of them empty", name, found.shape, axes));
  }
  return found.shape;
}

}  // namespace meshci::probes
