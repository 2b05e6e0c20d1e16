#include "probes/model/ops.h"

namespace meshci::probes {
namespace {

// Calls visit(rows, matrix) with two functions that cut one group's part from a buffer of either kind.
template <typename Visit>
void for_each_group(const Sizes& group_rows, Visit visit) {
  std::size_t first = 0;
  for (std::size_t group = 0; group < group_rows.size(); ++group) {
    visit([&](const Buffer& x) { return x.part(first, group_rows[group]); },
          [&](const Buffer& stack) {
            const std::size_t height = stack.rows / group_rows.size();
            return stack.part(group * height, height);
          });
    first += group_rows[group];
  }
}

}  // namespace

Var add(Tape& tape, const Var& x, const Var& y) {
  return tape.result(add(tape.backend(), x.value, y.value), [dx = x.grad, dy = y.grad](const Buffer& grad) {
    dx.add(grad);
    dy.add(grad);
  });
}

Var cast(Tape& tape, const Var& x, DType dtype) {
  Backend& backend = tape.backend();
  return tape.result(cast(backend, x.value, dtype), [&backend, dx = x.grad, was = x.value.dtype](const Buffer& grad) {
    dx.add(cast(backend, grad, was));
  });
}

Var with_columns(Tape& tape, const Var& x, std::size_t columns) {
  return tape.result(x.value.with_columns(columns),
                     [dx = x.grad, was = x.value.columns](const Buffer& grad) { dx.add(grad.with_columns(was)); });
}

Var gather_rows(Tape& tape, const Var& x, const Sizes& sources) {
  Backend& backend = tape.backend();
  return tape.result(gather_rows(backend, x.value, sources),
                     [&backend, dx = x.grad, sources, rows = x.value.rows](const Buffer& grad) {
                       dx.add(scatter_rows(backend, grad, sources, rows));
                     });
}

Var scatter_rows(Tape& tape, const Var& x, const Sizes& targets, std::size_t rows) {
  Backend& backend = tape.backend();
  return tape.result(
      scatter_rows(backend, x.value, targets, rows),
      [&backend, dx = x.grad, targets](const Buffer& grad) { dx.add(gather_rows(backend, grad, targets)); });
}

Var scale_rows(Tape& tape, const Var& x, const Var& factors) {
  Backend& backend = tape.backend();
  const Buffer out = backend.allocate_like(x.value);
  backend.run(kernels::ScaleRows{out, x.value, factors.value}, out);
  return tape.result(out, [&backend, x, factors](const Buffer& grad) {
    const Buffer x_grad = backend.allocate_like(x.value);
    const Buffer factors_grad = backend.allocate_like(factors.value);
    backend.run(kernels::ScaleRows{x_grad, grad, factors.value}, grad);
    backend.run(kernels::DotRows{factors_grad, grad, x.value}, grad);
    x.grad.add(x_grad);
    factors.grad.add(factors_grad);
  });
}

Var linear(Tape& tape, const Var& x, const Var& weight) { return grouped_linear(tape, x, weight, {x.value.rows}); }

Var linear_transposed(Tape& tape, const Var& x, const Var& weight) {
  Backend& backend = tape.backend();
  return tape.result(product_of(backend, x.value, false, weight.value, true),
                     [&backend, x, saved = weight.saved(), dw = weight.grad](const Buffer& grad) {
                       x.grad.add(product_of(backend, grad, false, saved(), false));
                       dw.add(product_of(backend, grad, true, x.value, false));
                     });
}

Var grouped_linear(Tape& tape, const Var& x, const Var& weights, const Sizes& group_rows) {
  Backend& backend = tape.backend();
  const Buffer out = backend.allocate(x.value.dtype, x.value.rows, weights.value.columns);
  for_each_group(group_rows,
                 [&](auto rows, auto matrix) { multiply(backend, {rows(out), rows(x.value), matrix(weights.value)}); });
  return tape.result(out, [&backend, x, saved = weights.saved(), dw = weights.grad, group_rows](const Buffer& grad) {
    const Buffer stack = saved();
    const Buffer x_grad = backend.allocate_like(x.value);
    const Buffer stack_grad = backend.allocate_like(stack);
    for_each_group(group_rows, [&](auto rows, auto matrix) {
      multiply(backend, {.out = rows(x_grad), .left = rows(grad), .right = matrix(stack), .transpose_right = true});
      multiply(backend,
               {.out = matrix(stack_grad), .left = rows(x.value), .right = rows(grad), .transpose_left = true});
    });
    x.grad.add(x_grad);
    dw.add(stack_grad);
  });
}

Var swiglu(Tape& tape, const Var& x) {
  Backend& backend = tape.backend();
  const Buffer out = backend.allocate(x.value.dtype, x.value.rows, x.value.columns / 2);
  backend.run(kernels::Swiglu{out, x.value}, out);
  return tape.result(out, [&backend, x](const Buffer& grad) {
    const Buffer x_grad = backend.allocate_like(x.value);
    backend.run(kernels::SwigluGrad{x_grad, x.value, grad}, grad);
    x.grad.add(x_grad);
  });
}

Var rms_norm(Tape& tape, const Var& x, const Var& weight) {
  Backend& backend = tape.backend();
  const Buffer out = backend.allocate_like(x.value);
  backend.run(kernels::RmsNorm{out, x.value, weight.value}, out);
  return tape.result(out, [&backend, x, weight](const Buffer& grad) {
    const Buffer x_grad = backend.allocate_like(x.value);
    const Buffer weight_grads = backend.allocate_like(x.value);
    backend.run(kernels::RmsNormGrad{x_grad, weight_grads, x.value, weight.value, grad}, grad);
    x.grad.add(x_grad);
    weight.grad.add(product_of(backend, filled(backend, grad.dtype, 1, grad.rows, 1), false, weight_grads, false));
  });
}

Var softmax(Tape& tape, const Var& x) {
  Backend& backend = tape.backend();
  const Buffer out = backend.allocate_like(x.value);
  backend.run(kernels::Softmax{out, x.value}, out);
  return tape.result(out, [&backend, dx = x.grad, out](const Buffer& grad) {
    const Buffer x_grad = backend.allocate_like(out);
    backend.run(kernels::SoftmaxGrad{x_grad, out, grad}, out);
    dx.add(x_grad);
  });
}

Var rope(Tape& tape, const Var& x, const Buffer& positions, const Buffer& frequencies) {
  const auto rotate = [&backend = tape.backend(), positions, frequencies](const Buffer& in, float direction) {
    Buffer out = backend.allocate_like(in);
    backend.run(kernels::Rope{out, in, frequencies, positions.integers(), direction}, out);
    return out;
  };
  return tape.result(rotate(x.value, 1), [rotate, dx = x.grad](const Buffer& grad) { dx.add(rotate(grad, -1)); });
}

Var all_gather(Tape& tape, Group& group, const Var& x) {
  Backend& backend = tape.backend();
  return tape.result(all_gather(backend, group, x.value), [&backend, &group, dx = x.grad](const Buffer& grad) {
    dx.add(reduce_scatter(backend, group, grad));
  });
}

Var reduce_scatter(Tape& tape, Group& group, const Var& x) {
  Backend& backend = tape.backend();
  return tape.result(reduce_scatter(backend, group, x.value),
                     [&backend, &group, dx = x.grad](const Buffer& grad) { dx.add(all_gather(backend, group, grad)); });
}

Var all_to_all(Tape& tape, Group& group, const Var& x, const Sizes& send_rows, const Sizes& receive_rows) {
  Backend& backend = tape.backend();
  return tape.result(all_to_all(backend, group, x.value, send_rows, receive_rows),
                     [&backend, &group, dx = x.grad, sent = send_rows, received = receive_rows](const Buffer& grad) {
                       dx.add(all_to_all(backend, group, grad, received, sent));
                     });
}

Var recomputed(Tape& tape, const Var& x, const std::function<Var(Tape&, const Var&)>& layer) {
  Backend& backend = tape.backend();
  Tape forward_only(backend, Tape::Mode::forward_only);
  return tape.result(layer(forward_only, x).value, [&backend, x, layer](const Buffer& grad) {
    Tape again(backend);
    layer(again, x).grad.add(grad);
    again.backward();
  });
}

}  // namespace meshci::probes
