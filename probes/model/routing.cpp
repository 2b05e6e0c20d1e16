#include "probes/model/routing.h"

#include <algorithm>
#include <numeric>

namespace meshci::probes {
namespace {

// Returns the positions of `keys` in rising order of key. Equal keys keep their order.
template <typename Keys>
std::vector<std::size_t> sorted_positions(const Keys& keys) {
  std::vector<std::size_t> positions(keys.size());
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  std::ranges::sort(positions, {}, [&](std::size_t position) { return std::pair(keys[position], position); });
  return positions;
}

}  // namespace

std::vector<Range> split(Range whole, std::size_t parts) {
  std::vector<Range> ranges;
  std::size_t begin = whole.begin;
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t size = whole.size() / parts + (part < whole.size() % parts ? 1 : 0);
    ranges.push_back({begin, begin + size});
    begin += size;
  }
  return ranges;
}

std::vector<std::size_t> sizes_of(const std::vector<Range>& ranges) {
  std::vector<std::size_t> sizes(ranges.size());
  std::ranges::transform(ranges, sizes.begin(), &Range::size);
  return sizes;
}

SendPlan plan_send(std::span<const std::int32_t> expert_of_slot, std::span<const Range> experts_of_rank) {
  SendPlan plan{.slots = sorted_positions(expert_of_slot)};
  plan.rows_per_expert.resize(experts_of_rank.back().end);
  for (const std::int32_t expert : expert_of_slot) ++plan.rows_per_expert[expert];
  for (const Range& experts : experts_of_rank) {
    const auto counts = std::span(plan.rows_per_expert).subspan(experts.begin, experts.size());
    plan.rows_per_rank.push_back(std::accumulate(counts.begin(), counts.end(), std::size_t{0}));
  }
  return plan;
}

ReceivePlan plan_receive(std::span<const std::int32_t> counts, std::size_t senders) {
  const std::size_t experts = counts.size() / senders;
  ReceivePlan plan;
  plan.rows_per_rank.resize(senders);
  plan.rows_per_expert.resize(experts);
  std::vector<std::size_t> expert_of_arrival;
  for (std::size_t sender = 0; sender < senders; ++sender) {
    for (std::size_t expert = 0; expert < experts; ++expert) {
      const auto rows = static_cast<std::size_t>(counts[sender * experts + expert]);
      plan.rows_per_rank[sender] += rows;
      plan.rows_per_expert[expert] += rows;
      expert_of_arrival.insert(expert_of_arrival.end(), rows, expert);
    }
  }
  plan.arrival_of_row = sorted_positions(expert_of_arrival);
  for (const std::size_t arrival : plan.arrival_of_row) plan.expert_of_row.push_back(expert_of_arrival[arrival]);
  return plan;
}

std::vector<std::size_t> inverse(const std::vector<std::size_t>& order) {
  std::vector<std::size_t> undo(order.size());
  for (std::size_t position = 0; position < order.size(); ++position) undo[order[position]] = position;
  return undo;
}

}  // namespace meshci::probes
