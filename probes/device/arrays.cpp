#include "probes/device/arrays.h"

#include <numeric>

namespace meshci::probes {
namespace {

std::vector<Transfer> transfers_of(const Buffer& buffer, const Sizes& rows_of_peer) {
  std::vector<Transfer> transfers;
  std::size_t first = 0;
  for (std::size_t peer = 0; peer < rows_of_peer.size(); ++peer) {
    if (rows_of_peer[peer] > 0) transfers.push_back({peer, buffer.part(first, rows_of_peer[peer])});
    first += rows_of_peer[peer];
  }
  assert(first == buffer.rows);
  return transfers;
}

template <typename T>
Buffer upload_as_is(Backend& backend, std::span<const T> values, std::size_t columns) {
  assert(values.size() % columns == 0);
  Buffer buffer = backend.allocate(dtype_of<T>(), values.size() / columns, columns);
  if (!values.empty()) backend.from_host(buffer, values.data());
  return buffer;
}

template <typename T>
std::vector<T> download_as_is(Backend& backend, const Buffer& buffer) {
  assert(buffer.dtype == dtype_of<T>());
  std::vector<T> values(buffer.count());
  if (!values.empty()) backend.to_host(values.data(), buffer);
  return values;
}

}  // namespace

Buffer upload(Backend& backend, std::span<const float> values, std::size_t columns, DType dtype) {
  return cast(backend, upload_as_is(backend, values, columns), dtype);
}

Buffer upload(Backend& backend, std::span<const std::int32_t> values) { return upload_as_is(backend, values, 1); }

Buffer upload(Backend& backend, const Sizes& values) {
  std::vector<std::int32_t> narrow;
  narrow.reserve(values.size());
  for (const std::size_t value : values) {
    assert(value <= INT32_MAX);
    narrow.push_back(static_cast<std::int32_t>(value));
  }
  return upload(backend, narrow);
}

std::vector<float> download(Backend& backend, const Buffer& buffer) {
  return download_as_is<float>(backend, cast(backend, buffer, DType::f32));
}

std::vector<std::int32_t> download_integers(Backend& backend, const Buffer& buffer) {
  return download_as_is<std::int32_t>(backend, buffer);
}

Buffer filled(Backend& backend, DType dtype, std::size_t rows, std::size_t columns, float value) {
  Buffer out = backend.allocate(dtype, rows, columns);
  backend.run(kernels::Fill{out, value}, out);
  return out;
}

Buffer cast(Backend& backend, const Buffer& x, DType dtype) {
  if (x.dtype == dtype) return x;
  Buffer out = backend.allocate(dtype, x.rows, x.columns);
  backend.run(kernels::Add{out, x}, out);
  return out;
}

Buffer add(Backend& backend, const Buffer& x, const Buffer& y) {
  assert(x.rows == y.rows && x.columns == y.columns);
  Buffer out = backend.allocate_like(x);
  backend.run(kernels::Add{out, x, y}, out);
  return out;
}

double sum_of(Backend& backend, const Buffer& x) {
  const std::vector<float> values = download(backend, x);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double dot_of(Backend& backend, const Buffer& x, const Buffer& y) {
  const Buffer dots = backend.allocate(DType::f32, x.rows, 1);
  backend.run(kernels::DotRows{dots, x, y}, x);
  return sum_of(backend, dots);
}

Buffer gather_rows(Backend& backend, const Buffer& x, const Sizes& sources) {
  Buffer out = backend.allocate(x.dtype, sources.size(), x.columns);
  backend.run(kernels::GatherRows{out, x, upload(backend, sources).integers()}, out);
  return out;
}

Buffer scatter_rows(Backend& backend, const Buffer& x, const Sizes& targets, std::size_t rows) {
  assert(targets.size() == x.rows);
  Sizes starts(rows + 1);
  for (const std::size_t target : targets) ++starts[target + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Sizes sources(targets.size());
  Sizes next = starts;
  for (std::size_t row = 0; row < targets.size(); ++row) sources[next[targets[row]]++] = row;

  Buffer out = backend.allocate(x.dtype, rows, x.columns);
  backend.run(kernels::SumRows{out, x, upload(backend, starts).integers(), upload(backend, sources).integers()}, out);
  return out;
}

void multiply(Backend& backend, const Product& product) {
  const auto& [out, left, right, transpose_left, transpose_right, batches, accumulate] = product;
  assert(left.dtype == right.dtype && (out.dtype == left.dtype || out.dtype == DType::f32));
  assert(product.rows() == (transpose_left ? left.columns : left.rows / batches));
  assert(product.depth() == (transpose_right ? right.columns : right.rows / batches));
  assert(out.columns == (transpose_right ? right.rows / batches : right.columns));
  if (out.count() == 0) return;
  if (product.depth() > 0) return backend.multiply(product);
  if (!accumulate) backend.run(kernels::Fill{out}, out);
}

Buffer product_of(Backend& backend, const Buffer& left, bool transpose_left, const Buffer& right,
                  bool transpose_right) {
  Buffer out = backend.allocate(left.dtype, transpose_left ? left.columns : left.rows,
                                transpose_right ? right.rows : right.columns);
  multiply(backend, {out, left, right, transpose_left, transpose_right});
  return out;
}

Buffer all_gather(Backend& backend, Group& group, const Buffer& x) {
  if (group.size() == 1) return x;
  Buffer out = backend.allocate(x.dtype, x.rows * group.size(), x.columns);
  group.all_gather(out, x);
  return out;
}

Buffer reduce_scatter(Backend& backend, Group& group, const Buffer& x) {
  assert(x.rows % group.size() == 0);
  if (group.size() == 1) return x;
  Buffer out = backend.allocate(x.dtype, x.rows / group.size(), x.columns);
  group.reduce_scatter(out, x);
  return out;
}

void all_to_all(Group& group, const Buffer& out, const Buffer& x, const Sizes& send_rows, const Sizes& receive_rows) {
  group.transfer(transfers_of(x, send_rows), transfers_of(out, receive_rows));
}

Buffer all_to_all(Backend& backend, Group& group, const Buffer& x, const Sizes& send_rows, const Sizes& receive_rows) {
  Buffer out = backend.allocate(x.dtype, std::reduce(receive_rows.begin(), receive_rows.end()), x.columns);
  all_to_all(group, out, x, send_rows, receive_rows);
  return out;
}

}  // namespace meshci::probes
