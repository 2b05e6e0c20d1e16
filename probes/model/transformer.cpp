#include "probes/model/transformer.h"

#include <cmath>

#include "probes/model/attention.h"
#include "probes/model/ops.h"

namespace meshci::probes {
namespace {

// A seed names a weight, whichever rank makes it. These are the model's own; a layer's follow.
enum Seed : std::uint64_t { embedding_seed, head_seed, first_layer_seed };
constexpr std::uint64_t kSeedsPerLayer = 16;

// Weights of this spread keep a signal's size through a sum of `inputs` terms.
float spread_for(std::size_t inputs) { return std::sqrt(3 / static_cast<float>(inputs)); }

Range share_of(Range whole, const Group& group) { return split(whole, group.size())[group.rank()]; }

// Reorders rows from (position, sequence, stored head) to (sequence, head, position). Heads may share a stored head.
Sizes by_head(std::size_t positions, std::size_t sequences, std::size_t stored_heads, std::size_t heads) {
  Sizes sources;
  sources.reserve(sequences * heads * positions);
  for (std::size_t sequence = 0; sequence < sequences; ++sequence) {
    for (std::size_t head = 0; head < heads; ++head) {
      for (std::size_t position = 0; position < positions; ++position) {
        sources.push_back((position * sequences + sequence) * stored_heads + head * stored_heads / heads);
      }
    }
  }
  return sources;
}

}  // namespace

Transformer::Transformer(Backend& backend, const ModelSizes& sizes, const Method& method, const Place& place)
    : backend_(backend), sizes_(sizes), method_(method), place_(place) {
  if (is_first_stage()) {
    // The embedding is small, so that the head depends on what the layers compute.
    embedding_ = make_parameter({embedding_seed, 0, sizes.vocabulary, sizes.width, 0, 0.25F}, place.whole);
  }
  const Range mine = share_of({0, sizes.layers}, *place.pipeline);
  for (std::size_t number = mine.begin; number < mine.end; ++number) layers_.push_back(make_layer(number));
  if (is_last_stage()) {
    final_norm_ = make_parameter({.rows = 1, .columns = sizes.width, .centre = 1}, place.whole);
    head_ = make_parameter({head_seed, 0, sizes.vocabulary, sizes.width, 0, spread_for(sizes.width)}, place.whole);
  }
  const std::vector<double> exact = rotary_frequencies(sizes.head_size);
  frequencies_ = upload(backend, std::vector<float>(exact.begin(), exact.end()), exact.size());
}

// Each weight is stored so that a rank's slice of it is a run of rows.
Parameter* Transformer::make_parameter(WeightSpec whole, const Holders& holders, const Group* cut_by) {
  if (cut_by != nullptr) {
    whole.rows /= cut_by->size();
    whole.first_row = whole.rows * cut_by->rank();
  }
  return &parameters_.emplace_back(backend_, whole, holders);
}

Transformer::Layer Transformer::make_layer(std::size_t number) {
  const std::size_t width = sizes_.width;
  const std::size_t inner = sizes_.inner;
  const std::size_t experts = sizes_.experts;
  const std::size_t query_width = sizes_.heads * sizes_.head_size;
  const std::size_t key_width = sizes_.kv_heads * sizes_.head_size;

  std::uint64_t seed = first_layer_seed + number * kSeedsPerLayer;
  const auto norm = [&] { return make_parameter({.rows = 1, .columns = width, .centre = 1}, place_.whole); };
  const auto by_tp = [&](std::size_t rows, float spread) {
    return make_parameter({seed++, 0, rows, width, 0, spread}, place_.cut_by_tp, place_.tp);
  };
  const auto by_ep = [&](std::size_t rows, std::size_t columns, float spread) {
    return make_parameter({seed++, 0, experts * rows, columns, 0, spread}, place_.cut_by_ep, place_.ep);
  };

  Layer layer{.number = number,
              .attention_norm = norm(),
              .query = by_tp(query_width, spread_for(width)),
              .key = by_tp(key_width, spread_for(width)),
              .value = by_tp(key_width, spread_for(width)),
              .output = by_tp(query_width, 0.25F * spread_for(query_width * sizes_.layers)),
              .mlp_norm = norm()};
  if (experts == 0) {
    layer.gate_up = by_tp(2 * inner, spread_for(width));
    layer.down = by_tp(inner, spread_for(inner * sizes_.layers));
    return layer;
  }
  layer.router = make_parameter({seed++, 0, experts, width, 0, spread_for(width)}, place_.whole);
  layer.gate_up = by_ep(width, 2 * inner, spread_for(width));
  layer.gate_up_bias = by_ep(1, 2 * inner, 0.1F);
  layer.down = by_ep(inner, width, spread_for(inner * sizes_.layers));
  // The bias is large, so that a wrong weight on it shows in the loss.
  layer.down_bias = by_ep(1, width, spread_for(sizes_.layers));
  return layer;
}

Tokens Transformer::tokens_of(Range sequences) const {
  return read_corpus(sequences, share_of(share_of({0, sizes_.sequence}, *place_.cp), *place_.tp), sizes_.vocabulary);
}

Var Transformer::embed(Tape& tape, const Tokens& tokens) {
  return gather_rows(tape, use(tape, embedding_), tokens.ids);
}

Var Transformer::apply_layers(Tape& tape, Var x, const Tokens& tokens) {
  for (const Layer& layer : layers_) {
    const auto apply = [this, &layer, tokens](Tape& on, const Var& in) {
      const Var attended =
          add(on, in, attend(on, layer, rms_norm(on, in, use(on, layer.attention_norm)), tokens.sequences));
      const Var normal = rms_norm(on, attended, use(on, layer.mlp_norm));
      return add(on, attended, layer.router ? mix_experts(on, layer, normal, tokens) : dense_mlp(on, layer, normal));
    };
    x = method_.recompute ? recomputed(tape, x, apply) : apply(tape, x);
  }
  return x;
}

double Transformer::loss(Tape& tape, const Var& x, const Tokens& tokens, float weight) {
  const Var normal = rms_norm(tape, x, use(tape, final_norm_));
  const Var head = use(tape, head_);
  return cross_entropy(tape, normal, head, upload(backend_, tokens.targets), weight, method_.loss);
}

Var Transformer::attend(Tape& tape, const Layer& layer, const Var& x, std::size_t sequences) const {
  const Range queries = share_of({0, sizes_.sequence}, *place_.cp);
  const std::size_t heads = sizes_.heads / place_.tp->size();
  Sizes position_of_row;
  for (std::size_t at = queries.begin; at < queries.end; ++at)
    position_of_row.insert(position_of_row.end(), sequences, at);
  const Buffer positions = upload(backend_, position_of_row);

  const Var all = all_gather(tape, *place_.tp, x);
  const auto project = [&](Parameter* weight) { return linear_transposed(tape, all, use(tape, weight)); };
  const auto split_heads = [&](const Var& rows) {
    const Sizes sources = by_head(rows.value.rows / sequences, sequences, rows.value.columns / sizes_.head_size, heads);
    return gather_rows(tape, with_columns(tape, rows, sizes_.head_size), sources);
  };
  const Var q = split_heads(rope(tape, project(layer.query), positions, frequencies_));
  const Var k = split_heads(all_gather(tape, *place_.cp, rope(tape, project(layer.key), positions, frequencies_)));
  const Var v = split_heads(all_gather(tape, *place_.cp, project(layer.value)));

  Var mixed = causal_attention(tape, q, k, v, {sequences * heads, queries.begin, method_.eager_attention});
  mixed = gather_rows(tape, mixed, inverse(by_head(queries.size(), sequences, heads, heads)));
  mixed = with_columns(tape, mixed, heads * sizes_.head_size);
  return reduce_scatter(tape, *place_.tp, linear(tape, mixed, use(tape, layer.output)));
}

Var Transformer::dense_mlp(Tape& tape, const Layer& layer, const Var& x) const {
  const Var all = all_gather(tape, *place_.tp, x);
  const Var inner = swiglu(tape, linear_transposed(tape, all, use(tape, layer.gate_up)));
  return reduce_scatter(tape, *place_.tp, linear(tape, inner, use(tape, layer.down)));
}

// The choice of experts is fixed, but how much each counts is learnt.
Var Transformer::mix_experts(Tape& tape, const Layer& layer, const Var& x, const Tokens& tokens) const {
  const std::size_t top_k = sizes_.top_k;
  std::vector<std::int32_t> chosen = choose_experts(tokens, layer.number, sizes_.experts, top_k);
  if (fault_ == ModelFault::wrong_experts) {
    for (std::int32_t& expert : chosen) expert = (expert + 1) % static_cast<std::int32_t>(sizes_.experts);
  }
  Sizes picks;
  for (std::size_t slot = 0; slot < chosen.size(); ++slot)
    picks.push_back(slot / top_k * sizes_.experts + chosen[slot]);
  const Var scores = with_columns(tape, linear_transposed(tape, x, use(tape, layer.router)), 1);
  const Var probs = softmax(tape, with_columns(tape, gather_rows(tape, scores, picks), top_k));

  const Dispatch dispatch(backend_, *place_.ep, chosen, sizes_.experts, top_k);
  const Var rows = dispatch.send_tokens(tape, x);
  const Var row_probs = dispatch.send_slots(tape, with_columns(tape, probs, 1));
  const ExpertWeights weights{use(tape, layer.gate_up), use(tape, layer.gate_up_bias), use(tape, layer.down),
                              use(tape, layer.down_bias)};
  const DownBias bias = fault_ == ModelFault::unweighted_down_bias ? DownBias::unweighted : DownBias::weighted;
  return dispatch.combine(tape, apply_experts(tape, rows, row_probs, weights, dispatch.received(), bias));
}

}  // namespace meshci::probes
