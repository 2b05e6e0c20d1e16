#include "probes/model/corpus.h"

#include "probes/device/kernels.h"

namespace meshci::probes {
namespace {

constexpr std::uint64_t kRepeatOneIn = 8;
// An expert that always gets the same words learns something that no other expert can replace. But with many experts a
// small vocabulary would leave most of them idle, so then the position affects the choice too.
constexpr std::size_t kExpertsForOneSalt = 8;

Sizes sequence_up_to(std::size_t last, std::size_t number, std::size_t vocabulary) {
  Sizes ids{mix(number, 0) % vocabulary};
  for (std::size_t position = 1; position <= last; ++position) {
    const bool repeats = position > 1 && mix(number, position) % kRepeatOneIn == 0;
    // For a vocabulary that is a power of two, this visits every token.
    ids.push_back(repeats ? ids[position - 2] : (5 * ids.back() + 3) % vocabulary);
  }
  return ids;
}

}  // namespace

Tokens read_corpus(Range sequences, Range positions, std::size_t vocabulary) {
  const Sizes rows(sequences.size() * positions.size());
  Tokens tokens{sequences.size(), rows, rows, rows};
  for (std::size_t sequence = 0; sequence < sequences.size(); ++sequence) {
    const Sizes ids = sequence_up_to(positions.end, sequences.begin + sequence, vocabulary);
    for (std::size_t position = positions.begin; position < positions.end; ++position) {
      const std::size_t row = (position - positions.begin) * sequences.size() + sequence;
      tokens.ids[row] = ids[position];
      tokens.targets[row] = ids[position + 1];
      tokens.positions[row] = position;
    }
  }
  return tokens;
}

std::vector<std::int32_t> choose_experts(const Tokens& tokens, std::size_t layer, std::size_t experts,
                                         std::size_t top_k) {
  std::vector<std::int32_t> chosen;
  for (std::size_t row = 0; row < tokens.ids.size(); ++row) {
    const std::size_t salt = tokens.positions[row] % parts_needed(experts, kExpertsForOneSalt);
    const std::uint64_t first = mix(mix(layer, tokens.ids[row]), salt) % experts;
    for (std::size_t k = 0; k < top_k; ++k) {
      chosen.push_back(static_cast<std::int32_t>((first + k * (experts / top_k)) % experts));
    }
  }
  return chosen;
}

}  // namespace meshci::probes
