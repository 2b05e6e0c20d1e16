#include "probes/model/attention.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace meshci::probes {
namespace {

constexpr std::size_t kScoresAtOnce = 1 << 22;

// Consecutive heads, and of those some consecutive queries. Several heads always come with all their queries.
struct Tile {
  std::size_t first_head, heads;
  std::size_t first_query, queries;
};

class Attention {
 public:
  Attention(Backend& backend, const Buffer& q, const Buffer& k, const AttentionShape& shape)
      : backend_(backend),
        shape_(shape),
        queries_(q.rows / shape.heads),
        keys_(k.rows / shape.heads),
        scale_(1 / std::sqrt(static_cast<float>(q.columns))) {}

  std::vector<Tile> tiles() const {
    if (shape_.eager) return {{0, shape_.heads, 0, queries_}};
    const std::size_t rows = std::max<std::size_t>(1, kScoresAtOnce / keys_);
    const std::size_t heads = std::max<std::size_t>(1, rows / queries_);
    std::vector<Tile> tiles;
    for (std::size_t head = 0; head < shape_.heads; head += heads) {
      for (std::size_t query = 0; query < queries_; query += rows) {
        tiles.push_back({head, std::min(heads, shape_.heads - head), query, std::min(rows, queries_ - query)});
      }
    }
    return tiles;
  }

  Buffer queries_of(const Buffer& x, const Tile& tile) const {
    return x.part(tile.first_head * queries_ + tile.first_query, tile.heads * tile.queries);
  }

  Buffer keys_of(const Buffer& x, const Tile& tile) const {
    return x.part(tile.first_head * keys_, tile.heads * keys_);
  }

  // Multiplies each of the tile's rows of `by_query` by each of its rows of `by_key`.
  Buffer scores(const Buffer& by_query, const Buffer& by_key, const Tile& tile) const {
    Buffer out = backend_.allocate(by_query.dtype, tile.heads * tile.queries, keys_);
    multiply(backend_, {out, queries_of(by_query, tile), keys_of(by_key, tile), false, true, tile.heads});
    return out;
  }

  Buffer probabilities(const Buffer& q, const Buffer& k, const Tile& tile) const {
    Buffer out = scores(q, k, tile);
    backend_.run(kernels::Softmax{out, out, scale_, tile.queries, shape_.first_query + tile.first_query}, out);
    return out;
  }

  void mix_keys(const Buffer& out, const Buffer& weights, const Buffer& by_key, const Tile& tile) const {
    multiply(backend_, {queries_of(out, tile), weights, keys_of(by_key, tile), false, false, tile.heads});
  }

  // A head's later tiles add to what its first one wrote.
  void mix_queries(const Buffer& out, const Buffer& weights, const Buffer& by_query, const Tile& tile) const {
    multiply(backend_,
             {keys_of(out, tile), weights, queries_of(by_query, tile), true, false, tile.heads, tile.first_query > 0});
  }

  void backward(const Var& q, const Var& k, const Var& v, const Buffer& kept, const Buffer& grad) const {
    const Buffer q_grad = backend_.allocate_like(q.value);
    const Buffer k_grad = backend_.allocate_like(k.value);
    const Buffer v_grad = backend_.allocate_like(v.value);
    for (const Tile& tile : tiles()) {
      const Buffer p = shape_.eager ? kept : probabilities(q.value, k.value, tile);
      mix_queries(v_grad, p, grad, tile);
      const Buffer scores_grad = scores(grad, v.value, tile);
      backend_.run(kernels::SoftmaxGrad{scores_grad, p, scores_grad, scale_}, p);
      mix_keys(q_grad, scores_grad, k.value, tile);
      mix_queries(k_grad, scores_grad, q.value, tile);
    }
    q.grad.add(q_grad);
    k.grad.add(k_grad);
    v.grad.add(v_grad);
  }

 private:
  Backend& backend_;
  AttentionShape shape_;
  std::size_t queries_;
  std::size_t keys_;
  float scale_;
};

}  // namespace

Var causal_attention(Tape& tape, const Var& q, const Var& k, const Var& v, const AttentionShape& shape) {
  const Attention attention(tape.backend(), q.value, k.value, shape);
  const Buffer out = tape.backend().allocate_like(q.value);
  Buffer kept;
  for (const Tile& tile : attention.tiles()) {
    const Buffer p = attention.probabilities(q.value, k.value, tile);
    attention.mix_keys(out, p, v.value, tile);
    if (shape.eager) kept = p;
  }
  return tape.result(out, [=](const Buffer& grad) { attention.backward(q, k, v, kept, grad); });
}

std::vector<double> rotary_frequencies(std::size_t head_size) {
  constexpr double kTheta = 5e5;
  constexpr double kFirstContext = 8192;
  constexpr double kSlowdown = 8;
  // A wave with fewer than kFewTurns periods in the first context is slowed in full, and one with more than kManyTurns
  // is not slowed.
  constexpr double kFewTurns = 1;
  constexpr double kManyTurns = 4;

  std::vector<double> frequencies;
  for (std::size_t column = 0; column < head_size; column += 2) {
    const double plain = std::pow(kTheta, -static_cast<double>(column) / static_cast<double>(head_size));
    const double turns = kFirstContext * plain / (2 * std::numbers::pi);
    const double kept = std::clamp((turns - kFewTurns) / (kManyTurns - kFewTurns), 0.0, 1.0);
    frequencies.push_back(plain * (kept + (1 - kept) / kSlowdown));
  }
  return frequencies;
}

}  // namespace meshci::probes
