#include "probes/checks/expert_parallel.h"

#include <set>

#include "probes/checks/bit_flip.h"
#include "probes/checks/verdict.h"
#include "probes/model/ops.h"
#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

// This is the highest bit of the mantissa, so that the change exceeds any dtype's tolerance.
constexpr unsigned kFlippedBit = 22;

// Returns the part of a tensor that `range` covers along its first axis, whose length is `length`.
template <typename T>
std::span<const T> slice(const std::vector<T>& tensor, std::size_t length, Range range) {
  const std::size_t stride = tensor.size() / length;
  return std::span(tensor).subspan(range.begin * stride, range.size() * stride);
}

std::vector<float> copy_of_row(const std::vector<float>& matrix, std::size_t row, std::size_t columns) {
  const auto values = std::span(matrix).subspan(row * columns, columns);
  return {values.begin(), values.end()};
}

// One rank's share of the layer. Its device sees only its own tokens and experts; the rest must come over the links.
class Shard {
 public:
  Shard(Backend& backend, const MoeCase& moe, DType dtype, const EpInjection& inject)
      : backend_(backend),
        moe_(moe),
        dtype_(dtype),
        inject_(inject),
        tape_(backend),
        experts_(moe.experts_of_rank[backend.rank()]),
        weights_{by_expert(moe.gate_up_proj, 2 * moe.shape.inner),
                 by_expert(moe.gate_up_proj_bias, 2 * moe.shape.inner), by_expert(moe.down_proj, moe.shape.width),
                 by_expert(moe.down_proj_bias, moe.shape.width)} {
    for (std::size_t token = 0; token < moe.shape.tokens; ++token) {
      known_rows_.insert(copy_of_row(moe.hidden, token, moe.shape.width));
    }
  }

  EpRun run() {
    EpRun run;
    for (const Batch& batch : moe_.batches) {
      pass(batch.tokens_of_rank[backend_.rank()], run.result);
      // One injected fault is enough, and only the first batch is sure to reach every rank.
      if (inject_.fault != EpFault::unweighted_down_bias) inject_ = {};
    }
    std::size_t input = kMoeInputsByToken;
    for (const Var* weight : {&weights_.gate_up, &weights_.gate_up_bias, &weights_.down, &weights_.down_bias}) {
      collect(weight->grad.take(), run.result.grads[input++]);
    }
    run.expert_err_of_rank = unpack<double>(backend_.store().gather(pack(std::vector{expert_err_})));
    return run;
  }

 private:
  void pass(Range tokens, MoeResult<float>& result) {
    const MoeShape& shape = moe_.shape;
    const Var hidden = tape_.input(by_token(moe_.hidden, tokens, shape.width));
    const Var probs = tape_.input(by_token(moe_.router_probs, tokens, 1));

    const Dispatch dispatch(backend_, backend_.world(), experts_of(tokens), shape.experts, shape.top_k);
    const Var x = dispatch.send_tokens(tape_, hidden);
    const Var p = dispatch.send_slots(tape_, probs);
    const bool unweighted = inject_.fault == EpFault::unweighted_down_bias;
    const Var y = apply_experts(tape_, x, p, weights_, dispatch.received(),
                                unweighted ? DownBias::unweighted : DownBias::weighted);
    if (injects(EpFault::bit_flip)) flip_bit(backend_, y.value, kFlippedBit);
    check_experts(x.value, p.value, y.value, dispatch.received());
    const Var output = dispatch.combine(tape_, y);

    output.grad.add(by_token(moe_.output_grad, tokens, shape.width));
    tape_.backward();
    collect(output.value, result.output);
    collect(hidden.grad.take(), result.grads[0]);
    collect(probs.grad.take(), result.grads[1]);
  }

  bool injects(EpFault fault) const { return inject_.fault == fault && inject_.rank == backend_.rank(); }

  std::vector<std::int32_t> experts_of(Range tokens) const {
    const auto chosen = slice(moe_.router_indices, moe_.shape.tokens, tokens);
    std::vector<std::int32_t> experts(chosen.begin(), chosen.end());
    if (injects(EpFault::wrong_expert)) experts[0] = (experts[0] + 1) % static_cast<std::int32_t>(moe_.shape.experts);
    return experts;
  }

  // A wrong output has passed through three ranks. This tells whether this rank's experts were where it went wrong.
  void check_experts(const Buffer& x, const Buffer& probs, const Buffer& y, const ReceivePlan& plan) {
    const std::vector<float> inputs = download(backend_, x);
    const std::vector<float> factors = download(backend_, probs);
    const std::vector<float> outputs = download(backend_, y);
    for (std::size_t row = 0; row < x.rows; ++row) {
      const std::vector<float> input = copy_of_row(inputs, row, x.columns);
      const auto known = known_rows_.find(input);
      std::vector<double> want = expert_output(moe_, input, experts_.begin + plan.expert_of_row[row]);
      for (double& value : want) value *= factors[row];
      const bool intact = known != known_rows_.end() && *known == input;
      expert_err_ =
          worse(expert_err_, intact ? max_error<float>(copy_of_row(outputs, row, y.columns), want) : HUGE_VAL);
    }
  }

  Buffer by_token(const std::vector<float>& tensor, Range tokens, std::size_t columns) {
    return upload(backend_, slice(tensor, moe_.shape.tokens, tokens), columns, dtype_);
  }

  Var by_expert(const std::vector<float>& tensor, std::size_t columns) {
    return tape_.input(upload(backend_, slice(tensor, moe_.shape.experts, experts_), columns, dtype_));
  }

  // Appends every rank's part to rank 0's tensor.
  void collect(const Buffer& mine, std::vector<float>& tensor) {
    const std::vector<float> all = unpack<float>(backend_.store().gather(pack(download(backend_, mine))));
    tensor.insert(tensor.end(), all.begin(), all.end());
  }

  Backend& backend_;
  const MoeCase& moe_;
  DType dtype_;
  EpInjection inject_;
  Tape tape_;
  Range experts_;
  ExpertWeights weights_;
  std::set<std::vector<float>> known_rows_;
  double expert_err_ = 0;
};

}  // namespace

EpRun run_expert_parallel(Backend& backend, const MoeCase& moe, DType dtype, const EpInjection& inject) {
  return Shard(backend, moe, dtype, inject).run();
}

}  // namespace meshci::probes
