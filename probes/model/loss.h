#pragma once

#include "probes/model/tape.h"

namespace meshci::probes {

enum class Loss {
  // This is what frameworks do by default: all logits, then an fp32 copy of them, then its gradient.
  fp32_logits,
  // This computes the head and the loss together, a few tokens at a time.
  chunked,
};

// Returns the sum of the tokens' cross-entropies, and starts the backward pass at `weight` times that.
// `head` is vocabulary x width.
double cross_entropy(Tape& tape, const Var& hidden, const Var& head, const Buffer& targets, float weight, Loss kind);

}  // namespace meshci::probes
