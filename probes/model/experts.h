// A mixture-of-experts layer whose experts are spread over a group: dispatch, experts, combine.
#pragma once

#include <cstdint>
#include <span>

#include "probes/model/routing.h"
#include "probes/model/tape.h"

namespace meshci::probes {

// Routes one batch's rows to their experts and back. Every member of the group must make one, and make the same calls.
class Dispatch {
 public:
  Dispatch(Backend& backend, Group& group, std::span<const std::int32_t> expert_of_slot, std::size_t experts,
           std::size_t top_k);

  // These take a row for each token, or for each slot, and return the rows for this rank's experts, sorted by expert.
  Var send_tokens(Tape& tape, const Var& x) const { return send(tape, x, token_of_row_); }
  Var send_slots(Tape& tape, const Var& x) const { return send(tape, x, sent_.slots); }
  // Takes the experts' rows back to their tokens, and sums each token's.
  Var combine(Tape& tape, const Var& y) const;

  const ReceivePlan& received() const { return received_; }

 private:
  Var send(Tape& tape, const Var& x, const Sizes& rows) const;

  Group& group_;
  std::size_t tokens_;
  SendPlan sent_;
  Sizes token_of_row_;
  ReceivePlan received_;
};

// This rank's experts, stacked.
struct ExpertWeights {
  Var gate_up;       // experts * width x 2 inner
  Var gate_up_bias;  // experts x 2 inner
  Var down;          // experts * inner x width
  Var down_bias;     // experts x width
};

// `unweighted` is a real fault: the bias is added without the router's probability, so that a token gets top_k biases
// where it should get one.
enum class DownBias { weighted, unweighted };

// Applies gpt-oss's experts to the rows that arrived, and scales by their probabilities.
Var apply_experts(Tape& tape, const Var& x, const Var& probs, const ExpertWeights& weights, const ReceivePlan& plan,
                  DownBias down_bias);

}  // namespace meshci::probes
