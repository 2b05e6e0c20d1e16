// Whole-buffer operations over any back end. Each also accepts buffers with no rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "probes/device/backend.h"

namespace meshci::probes {

// Rounds to `dtype`.
Buffer upload(Backend& backend, std::span<const float> values, std::size_t columns, DType dtype = DType::f32);
// These give one column of i32.
Buffer upload(Backend& backend, std::span<const std::int32_t> values);
Buffer upload(Backend& backend, const Sizes& values);
// Both wait for the work that produces `buffer`.
std::vector<float> download(Backend& backend, const Buffer& buffer);
std::vector<std::int32_t> download_integers(Backend& backend, const Buffer& buffer);

Buffer filled(Backend& backend, DType dtype, std::size_t rows, std::size_t columns, float value);
// Gives x itself if it has that dtype.
Buffer cast(Backend& backend, const Buffer& x, DType dtype);
Buffer add(Backend& backend, const Buffer& x, const Buffer& y);
// These two sum on the host, in double precision.
double sum_of(Backend& backend, const Buffer& x);
double dot_of(Backend& backend, const Buffer& x, const Buffer& y);

// Row i of the result is row sources[i] of x.
Buffer gather_rows(Backend& backend, const Buffer& x, const Sizes& sources);
// This is the transpose of gather_rows: it adds row i of x to row targets[i] of a result that has `rows` rows.
Buffer scatter_rows(Backend& backend, const Buffer& x, const Sizes& targets, std::size_t rows);

// This is Backend::multiply, except that any matrix may be empty, as it is for an expert with no tokens.
void multiply(Backend& backend, const Product& product);
Buffer product_of(Backend& backend, const Buffer& left, bool transpose_left, const Buffer& right, bool transpose_right);

// For a group of one these two give x itself.
Buffer all_gather(Backend& backend, Group& group, const Buffer& x);
Buffer reduce_scatter(Backend& backend, Group& group, const Buffer& x);
// Sends the r-th run of send_rows[r] rows to member r, and takes in what arrives in the members' order.
void all_to_all(Group& group, const Buffer& out, const Buffer& x, const Sizes& send_rows, const Sizes& receive_rows);
Buffer all_to_all(Backend& backend, Group& group, const Buffer& x, const Sizes& send_rows, const Sizes& receive_rows);

}  // namespace meshci::probes
