#include "probes/expert_parallel.h"

#include <stdexcept>
#include <string>

#include "probes/routing.h"

namespace meshci::probes {
namespace {

// The part of a tensor that belongs to `range` along its first axis, whose length is `length`.
template <typename T>
std::span<const T> slice(const std::vector<T>& tensor, std::size_t length, Range range) {
  const std::size_t stride = tensor.size() / length;
  return std::span(tensor).subspan(range.begin * stride, range.size() * stride);
}

Sizes sizes_of(const std::vector<Range>& ranges) {
  Sizes sizes;
  for (const Range& range : ranges) sizes.push_back(range.size());
  return sizes;
}

// One rank's share of the layer. Its device sees only its own tokens and experts; the rest must come over the links.
class Shard {
 public:
  Shard(Backend& backend, const MoeCase& moe, Fault fault)
      : backend_(backend),
        moe_(moe),
        fault_(fault),
        experts_(moe.experts_of_rank[backend.rank()]),
        gate_up_(upload_experts(moe.gate_up_proj, 2 * moe.shape.inner)),
        gate_up_bias_(upload_experts(moe.gate_up_proj_bias, 2 * moe.shape.inner)),
        down_(upload_experts(moe.down_proj, moe.shape.width)),
        down_bias_(upload_experts(moe.down_proj_bias, moe.shape.width)) {}

  // Returns the output of this rank's `tokens`.
  Buffer forward(Range tokens) {
    const MoeShape& shape = moe_.shape;
    const SendPlan send = plan_send(slice(moe_.router_indices, shape.tokens, tokens), moe_.experts_of_rank);
    const ReceivePlan receive = plan_receive(exchange_counts(send), backend_.world_size());

    const auto dispatch = [&](const Buffer& values, const Sizes& rows) {
      const Buffer sent = backend_.gather_rows(values, rows);
      const Buffer arrived = backend_.all_to_all(sent, send.rows_per_rank, receive.rows_per_rank);
      return backend_.gather_rows(arrived, receive.arrival_of_row);
    };
    Sizes sent_tokens;
    for (const std::size_t slot : send.slots) sent_tokens.push_back(slot / shape.top_k);
    const Buffer x = dispatch(upload(backend_, slice(moe_.hidden, shape.tokens, tokens), shape.width), sent_tokens);
    const Buffer probs = dispatch(upload(backend_, slice(moe_.router_probs, shape.tokens, tokens), 1), send.slots);

    const Buffer y = backend_.gather_rows(apply_experts(x, probs, receive), inverse(receive.arrival_of_row));
    const Buffer returned = backend_.all_to_all(y, receive.rows_per_rank, send.rows_per_rank);
    return backend_.sum_rows(backend_.gather_rows(returned, inverse(send.slots)), shape.top_k);
  }

 private:
  Buffer upload_experts(const std::vector<float>& tensor, std::size_t columns) {
    return upload(backend_, slice(tensor, moe_.shape.experts, experts_), columns);
  }

  // Returns how many rows each rank has for each of this rank's experts.
  std::vector<std::int32_t> exchange_counts(const SendPlan& send) {
    const Buffer mine = upload<std::int32_t>(backend_, send.rows_per_expert, 1);
    const Sizes from_each(backend_.world_size(), experts_.size());
    auto counts =
        download<std::int32_t>(backend_, backend_.all_to_all(mine, sizes_of(moe_.experts_of_rank), from_each));
    // These size the next buffers, and the link that carried them is under test.
    for (const std::int32_t count : counts) {
      if (count < 0 || static_cast<std::size_t>(count) > moe_.shape.tokens) {
        throw std::runtime_error("the all-to-all delivered an impossible count of tokens: " + std::to_string(count));
      }
    }
    return counts;
  }

  Buffer apply_experts(const Buffer& x, const Buffer& probs, const ReceivePlan& plan) {
    const Buffer h = backend_.add(backend_.grouped_product(x, gate_up_, plan.rows_per_expert),
                                  backend_.gather_rows(gate_up_bias_, plan.expert_of_row));
    const Buffer inner = backend_.swiglu(h, kSwigluAlpha, kSwigluLimit);
    const Buffer product = backend_.grouped_product(inner, down_, plan.rows_per_expert);
    const Buffer bias = backend_.gather_rows(down_bias_, plan.expert_of_row);
    if (fault_ == Fault::unweighted_down_bias) return backend_.add(backend_.scale_rows(product, probs), bias);
    return backend_.scale_rows(backend_.add(product, bias), probs);
  }

  Backend& backend_;
  const MoeCase& moe_;
  Fault fault_;
  Range experts_;
  Buffer gate_up_;
  Buffer gate_up_bias_;
  Buffer down_;
  Buffer down_bias_;
};

Buffer gather_on_rank_zero(Backend& backend, const Buffer& mine, const Batch& batch) {
  const Sizes nothing(backend.world_size(), 0);
  Sizes send_rows = nothing;
  send_rows[0] = mine.rows;
  return backend.all_to_all(mine, send_rows, backend.rank() == 0 ? sizes_of(batch.tokens_of_rank) : nothing);
}

}  // namespace

std::vector<float> expert_parallel_output(Backend& backend, const MoeCase& moe, Fault fault) {
  Shard shard(backend, moe, fault);
  std::vector<float> output;
  for (const Batch& batch : moe.batches) {
    const Buffer mine = shard.forward(batch.tokens_of_rank[backend.rank()]);
    const std::vector<float> all = download<float>(backend, gather_on_rank_zero(backend, mine, batch));
    output.insert(output.end(), all.begin(), all.end());
  }
  return output;
}

}  // namespace meshci::probes
