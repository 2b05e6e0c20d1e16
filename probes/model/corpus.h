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

// Usually a token determines the next one. Otherwise the token before it is repeated, which only attention can predict.
Tokens read_corpus(Range sequences, Range positions, std::size_t vocabulary);

// Chooses distinct experts for each token, by a hash of the token. A learnt choice could flip on a rounding error,
// which would make two correct runs differ and finite differences meaningless.
std::vector<std::int32_t> choose_experts(const Tokens& tokens, std::size_t layer, std::size_t experts,
                                         std::size_t top_k);

}  // namespace meshci::probes
