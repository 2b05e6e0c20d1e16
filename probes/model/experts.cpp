#include "probes/model/experts.h"

#include <stdexcept>
#include <string>

#include "probes/model/ops.h"

namespace meshci::probes {
namespace {

constexpr std::int32_t kMostRowsForAnExpert = 1 << 24;

// Returns how many rows each member has for each of this rank's experts.
std::vector<std::int32_t> exchange_counts(Backend& backend, Group& group, const SendPlan& plan,
                                          const std::vector<Range>& experts_of_rank) {
  const Sizes from_each(group.size(), experts_of_rank[group.rank()].size());
  const Buffer mine = upload(backend, plan.rows_per_expert);
  auto counts = download_integers(backend, all_to_all(backend, group, mine, sizes_of(experts_of_rank), from_each));
  // These size the next buffers, and the link that carried them is under test.
  for (const std::int32_t count : counts) {
    if (count < 0 || count > kMostRowsForAnExpert) {
      throw std::runtime_error("the all-to-all delivered an impossible count of tokens: " + std::to_string(count));
    }
  }
  return counts;
}

}  // namespace

Dispatch::Dispatch(Backend& backend, Group& group, std::span<const std::int32_t> expert_of_slot, std::size_t experts,
                   std::size_t top_k)
    : group_(group), tokens_(expert_of_slot.size() / top_k) {
  const std::vector<Range> experts_of_rank = split({0, experts}, group.size());
  sent_ = plan_send(expert_of_slot, experts_of_rank);
  for (const std::size_t slot : sent_.slots) token_of_row_.push_back(slot / top_k);
  received_ = plan_receive(exchange_counts(backend, group, sent_, experts_of_rank), group.size());
}

Var Dispatch::send(Tape& tape, const Var& x, const Sizes& rows) const {
  const Var arrived =
      all_to_all(tape, group_, gather_rows(tape, x, rows), sent_.rows_per_rank, received_.rows_per_rank);
  return gather_rows(tape, arrived, received_.arrival_of_row);
}

Var Dispatch::combine(Tape& tape, const Var& y) const {
  const Var returned = all_to_all(tape, group_, gather_rows(tape, y, inverse(received_.arrival_of_row)),
                                  received_.rows_per_rank, sent_.rows_per_rank);
  return scatter_rows(tape, returned, token_of_row_, tokens_);
}

Var apply_experts(Tape& tape, const Var& x, const Var& probs, const ExpertWeights& weights, const ReceivePlan& plan,
                  DownBias down_bias) {
  // Statements, since every compiler must put these on the tape in one order.
  Var h = grouped_linear(tape, x, weights.gate_up, plan.rows_per_expert);
  h = add(tape, h, gather_rows(tape, weights.gate_up_bias, plan.expert_of_row));
  const Var product = grouped_linear(tape, swiglu(tape, h), weights.down, plan.rows_per_expert);
  const Var bias = gather_rows(tape, weights.down_bias, plan.expert_of_row);
  if (down_bias == DownBias::unweighted) return add(tape, scale_rows(tape, product, probs), bias);
  return scale_rows(tape, add(tape, product, bias), probs);
}

}  // namespace meshci::probes
