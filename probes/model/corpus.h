// Seeded text that a small model can learn. Any rank can make any part of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "probes/device/buffer.h"
#include "probes/model/routing.h"

namespace meshci::probes {

// Some positions of some sequences. Rows go by position and then by sequence, so that joining the rows of
// neighbouring ranks joins their positions.
struct Tokens {
  std::size_t sequences = 0;
  Sizes ids;
  Sizes targets;
  Sizes positions;
};

// Mostly a token fixes the next one. Otherwise the one before it comes again, which only attention can predict.
Tokens read_corpus(Range sequences, Range positions, std::size_t vocabulary);

// The experts of each token: different ones, by a hash of the token. A learnt choice would flip on a
// rounding error, after which two correct runs differ, and finite differences mean nothing.
std::vector<std::int32_t> choose_experts(const Tokens& tokens, std::size_t layer, std::size_t experts,
                                         std::size_t top_k);

}  // namespace meshci::probes
