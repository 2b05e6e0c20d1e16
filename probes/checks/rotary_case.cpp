#include <complex>
#include <numeric>

#include "probes/checks/kl.h"
#include "probes/model/attention.h"
#include "probes/model/ops.h"

namespace meshci::probes {
namespace {

constexpr std::size_t kTokens = 128;
// The tokens are spread over 8,192 positions, since a rounded frequency's error grows with distance.
constexpr std::size_t kStride = 64;
constexpr std::size_t kHeadSize = 64;
constexpr std::size_t kVocabulary = 1000;

std::vector<float> seeded_rows(std::uint64_t seed, std::size_t rows, float spread) {
  std::vector<float> values(rows * kHeadSize);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = spread * seeded(seed, i);
  return values;
}

struct Inputs {
  std::vector<float> q = seeded_rows(1, kTokens, 2);
  std::vector<float> k = seeded_rows(2, kTokens, 2);
  std::vector<float> v = seeded_rows(3, kTokens, 2);
  std::vector<float> head = seeded_rows(4, kVocabulary, 1);
};

std::vector<double> rotated(const std::vector<float>& x) {
  const std::vector<double> frequencies = rotary_frequencies(kHeadSize);
  std::vector<double> out(x.size());
  for (std::size_t token = 0; token < kTokens; ++token) {
    for (std::size_t pair = 0; pair < frequencies.size(); ++pair) {
      const std::size_t first = token * kHeadSize + pair;
      const std::size_t second = first + frequencies.size();
      const auto turned = std::complex<double>(x[first], x[second]) *
                          std::polar(1.0, static_cast<double>(token * kStride) * frequencies[pair]);
      out[first] = turned.real();
      out[second] = turned.imag();
    }
  }
  return out;
}

template <typename T>
double dot(const double* x, const T* y) {
  return std::inner_product(x, x + kHeadSize, y, 0.0);
}

}  // namespace

Buffer rotary_reference(Backend& backend) {
  const Inputs in;
  const std::vector<double> q = rotated(in.q);
  const std::vector<double> k = rotated(in.k);
  std::vector<float> logits;
  for (std::size_t token = 0; token < kTokens; ++token) {
    std::vector<double> mixed(kHeadSize);
    double total = 0;
    for (std::size_t seen = 0; seen <= token; ++seen) {
      const double weight = std::exp(dot(&q[token * kHeadSize], &k[seen * kHeadSize]) / std::sqrt(double{kHeadSize}));
      for (std::size_t i = 0; i < kHeadSize; ++i) mixed[i] += weight * in.v[seen * kHeadSize + i];
      total += weight;
    }
    for (std::size_t word = 0; word < kVocabulary; ++word) {
      logits.push_back(static_cast<float>(dot(mixed.data(), &in.head[word * kHeadSize]) / total));
    }
  }
  return upload(backend, logits, kVocabulary);
}

Buffer rotary_logits(Backend& backend, DType frequencies) {
  const Inputs in;
  Tape tape(backend, Tape::Mode::forward_only);
  const auto on_device = [&](const std::vector<float>& x) { return tape.input(upload(backend, x, kHeadSize)); };

  Sizes positions;
  for (std::size_t token = 0; token < kTokens; ++token) positions.push_back(token * kStride);
  const std::vector<double> exact = rotary_frequencies(kHeadSize);
  const Buffer rounded = upload(backend, std::vector<float>(exact.begin(), exact.end()), exact.size(), frequencies);
  const Var q = rope(tape, on_device(in.q), upload(backend, positions), rounded);
  const Var k = rope(tape, on_device(in.k), upload(backend, positions), rounded);
  return linear_transposed(tape, causal_attention(tape, q, k, on_device(in.v), {}), on_device(in.head)).value;
}

}  // namespace meshci::probes
