// Operations with their derivatives. The job's loss is the sum of the ranks' losses, so the derivative of a collective
// is simply its transpose.
#pragma once

#include <functional>

#include "probes/model/tape.h"

namespace meshci::probes {

Var add(Tape& tape, const Var& x, const Var& y);
Var cast(Tape& tape, const Var& x, DType dtype);
Var with_columns(Tape& tape, const Var& x, std::size_t columns);
Var gather_rows(Tape& tape, const Var& x, const Sizes& sources);
Var scatter_rows(Tape& tape, const Var& x, const Sizes& targets, std::size_t rows);
// `factors` is one column.
Var scale_rows(Tape& tape, const Var& x, const Var& factors);

// x * weight, where `weight` is inputs x outputs.
Var linear(Tape& tape, const Var& x, const Var& weight);
// This is `linear` with a weight that is outputs x inputs.
Var linear_transposed(Tape& tape, const Var& x, const Var& weight);
// Multiplies the g-th run of group_rows[g] rows of x by the g-th matrix stacked in `weights`. A run may be empty.
Var grouped_linear(Tape& tape, const Var& x, const Var& weights, const Sizes& group_rows);

Var swiglu(Tape& tape, const Var& x);
Var rms_norm(Tape& tape, const Var& x, const Var& weight);
Var softmax(Tape& tape, const Var& x);
Var rope(Tape& tape, const Var& x, const Buffer& positions, const Buffer& frequencies);

Var all_gather(Tape& tape, Group& group, const Var& x);
Var reduce_scatter(Tape& tape, Group& group, const Var& x);
Var all_to_all(Tape& tape, Group& group, const Var& x, const Sizes& send_rows, const Sizes& receive_rows);

// Computes layer(x) but keeps only x, and runs the layer again in the backward pass.
Var recomputed(Tape& tape, const Var& x, const std::function<Var(Tape&, const Var&)>& layer);

}  // namespace meshci::probes
