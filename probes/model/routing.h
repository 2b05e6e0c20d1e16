// Pure functions that decide which rank holds what, and the order in which rows travel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace meshci::probes {

struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

inline std::size_t parts_needed(std::size_t size, std::size_t part) { return (size + part - 1) / part; }
inline std::size_t rounded_up(std::size_t size, std::size_t multiple) {
  return parts_needed(size, multiple) * multiple;
}

// Cuts `whole` into `parts` consecutive ranges whose sizes differ by at most one, the longer first.
std::vector<Range> split(Range whole, std::size_t parts);

std::vector<std::size_t> sizes_of(const std::vector<Range>& ranges);

// The sender's side. A slot is one choice of one token: slot = token * top_k + choice.
struct SendPlan {
  // Slots in the order in which they are sent: by expert, and so by rank.
  std::vector<std::size_t> slots;
  std::vector<std::int32_t> rows_per_expert;
  std::vector<std::size_t> rows_per_rank;
};

SendPlan plan_send(std::span<const std::int32_t> expert_of_slot, std::span<const Range> experts_of_rank);

// The receiver's side. Rows arrive by sender and then by expert, but a grouped product needs them by expert.
struct ReceivePlan {
  std::vector<std::size_t> rows_per_rank;
  std::vector<std::size_t> rows_per_expert;
  // For each row in expert order, its place on arrival and its expert, counted from this rank's first.
  std::vector<std::size_t> arrival_of_row;
  std::vector<std::size_t> expert_of_row;
};

// `counts` is senders x local experts.
ReceivePlan plan_receive(std::span<const std::int32_t> counts, std::size_t senders);

// Returns the permutation that undoes `order`.
std::vector<std::size_t> inverse(const std::vector<std::size_t>& order);

}  // namespace meshci::probes
