#pragma once

#include <cstddef>
#include <vector>

#include "probes/model/tape.h"

namespace meshci::probes {

struct AttentionShape {
  std::size_t heads = 1;        // The heads of all sequences. The rows of q, k and v go by head and then by position.
  std::size_t first_query = 0;  // The position of each head's first query. Keys start at 0.
  // Eager attention keeps every head's scores for the backward pass. Otherwise they are made again, a few at a time,
  // which leaves as little behind as a fused kernel does.
  bool eager = false;
};

Var causal_attention(Tape& tape, const Var& q, const Var& k, const Var& v, const AttentionShape& shape);

// Returns a frequency for each pair of a head's columns, with Llama 3's scaling, which slows the longest waves.
std::vector<double> rotary_frequencies(std::size_t head_size);

}  // namespace meshci::probes
