#include "probes/model/loss.h"

#include "probes/model/ops.h"
#include "probes/model/routing.h"

namespace meshci::probes {
namespace {

constexpr std::size_t kChunks = 16;

void with_fp32_logits(Tape& tape, const Buffer& losses, const Var& hidden, const Var& head, const Buffer& targets,
                      float weight) {
  Backend& backend = tape.backend();
  const Var logits = linear_transposed(tape, hidden, head);
  const Var copy = cast(tape, logits, DType::f32);
  const Buffer grad = backend.allocate_like(copy.value);
  backend.run(kernels::CrossEntropy{losses, grad, copy.value, targets.integers(), weight}, grad);
  tape.on_backward([into = copy.grad, grad] { into.add(grad); });
}

void in_chunks(Tape& tape, const Buffer& losses, const Var& hidden, const Var& head, const Buffer& targets,
               float weight) {
  Backend& backend = tape.backend();
  const Buffer hidden_grad = backend.allocate_like(hidden.value);
  const Buffer head_grad = filled(backend, DType::f32, head.value.rows, head.value.columns, 0);
  for (const Range& chunk : split({0, losses.rows}, std::min(kChunks, losses.rows))) {
    const auto rows = [&](const Buffer& x) { return x.part(chunk.begin, chunk.size()); };
    const Buffer logits = product_of(backend, rows(hidden.value), false, head.value, true);
    // The gradient takes the logits' place.
    backend.run(kernels::CrossEntropy{rows(losses), logits, logits, rows(targets).integers(), weight}, logits);
    multiply(backend, {rows(hidden_grad), logits, head.value});
    multiply(
        backend,
        {.out = head_grad, .left = logits, .right = rows(hidden.value), .transpose_left = true, .accumulate = true});
  }
  tape.on_backward([dh = hidden.grad, dw = head.grad, hidden_grad, head_grad] {
    dh.add(hidden_grad);
    dw.add(head_grad);
  });
}

}  // namespace

double cross_entropy(Tape& tape, const Var& hidden, const Var& head, const Buffer& targets, float weight, Loss kind) {
  const Buffer losses = tape.backend().allocate(DType::f32, targets.rows, 1);
  (kind == Loss::chunked ? in_chunks : with_fp32_logits)(tape, losses, hidden, head, targets, weight);
  return sum_of(tape.backend(), losses);
}

}  // namespace meshci::probes
