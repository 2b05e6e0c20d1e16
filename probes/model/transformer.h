// One rank's part of a transformer on a mesh.
//
// pp cuts the layers, dp the sequences, and cp and then tp the positions, so that no two ranks hold the same token.
// Inside attention and a dense MLP, the tp ranks gather their tokens and cut the heads or the inner columns instead.
#pragma once

#include <deque>
#include <vector>

#include "probes/model/corpus.h"
#include "probes/model/experts.h"
#include "probes/model/loss.h"
#include "probes/model/parameter.h"

namespace meshci::probes {

// tp divides heads, kv_heads and a dense inner; ep divides experts; cp * tp divides sequence; pp is at most layers.
struct ModelSizes {
  std::size_t vocabulary = 0;
  std::size_t width = 0;
  std::size_t layers = 0;
  std::size_t heads = 0;
  std::size_t kv_heads = 0;
  std::size_t head_size = 0;
  std::size_t inner = 0;
  std::size_t experts = 0;  // With none, the MLP is dense.
  std::size_t top_k = 0;
  std::size_t sequence = 0;
};

// Choices that change memory and rounding, but not the mathematics.
struct Method {
  DType dtype = DType::f32;
  Loss loss = Loss::fp32_logits;
  bool recompute = false;
  bool eager_attention = false;
  bool reshard = true;
};

enum class ModelFault {
  none,
  unweighted_down_bias,
  wrong_experts,  // Each token goes to its experts' neighbours, as when ranks disagree on who holds which.
};

class Transformer {
 public:
  Transformer(Backend& backend, const ModelSizes& sizes, const Method& method, const Place& place);
  Transformer(const Transformer&) = delete;

  bool is_first_stage() const { return place_.pipeline->rank() == 0; }
  bool is_last_stage() const { return place_.pipeline->rank() + 1 == place_.pipeline->size(); }
  // Returns this rank's tokens of those sequences.
  Tokens tokens_of(Range sequences) const;

  // Only the first stage embeds, and only the last has a loss.
  Var embed(Tape& tape, const Tokens& tokens);
  Var apply_layers(Tape& tape, Var x, const Tokens& tokens);
  double loss(Tape& tape, const Var& x, const Tokens& tokens, float weight);

  std::deque<Parameter>& parameters() { return parameters_; }
  void inject(ModelFault fault) { fault_ = fault; }

 private:
  struct Layer {
    std::size_t number;
    Parameter *attention_norm, *query, *key, *value, *output;
    Parameter *mlp_norm, *gate_up, *down;
    Parameter *router, *gate_up_bias, *down_bias;  // These are null in a dense layer.
  };

  Layer make_layer(std::size_t number);
  Parameter* make_parameter(WeightSpec whole, const Holders& holders, const Group* cut_by = nullptr);
  Var use(Tape& tape, Parameter* parameter) const { return parameter->use(tape, method_.dtype, method_.reshard); }

  Var attend(Tape& tape, const Layer& layer, const Var& x, std::size_t sequences) const;
  Var dense_mlp(Tape& tape, const Layer& layer, const Var& x) const;
  Var mix_experts(Tape& tape, const Layer& layer, const Var& x, const Tokens& tokens) const;

  Backend& backend_;
  ModelSizes sizes_;
  Method method_;
  Place place_;
  ModelFault fault_ = ModelFault::none;

  std::deque<Parameter> parameters_;
  std::vector<Layer> layers_;
  Parameter* embedding_ = nullptr;
  Parameter* final_norm_ = nullptr;
  Parameter* head_ = nullptr;
  Buffer frequencies_;
};

}  // namespace meshci::probes
