#pragma once

#include <cstdint>
#include <optional>

#include "probes/model/mesh.h"
#include "probes/model/tape.h"

namespace meshci::probes {

// The slice of a seeded matrix that this rank computes with.
struct WeightSpec {
  std::uint64_t seed = 0;
  std::size_t first_row = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;
  float centre = 0;
  float spread = 0;
};

// A weight that is sharded as FSDP does it. Each holder keeps a shard in fp32, with its gradient and AdamW's state.
// The whole is gathered when it is used, and its gradient is reduced and scattered as soon as it is known.
class Parameter {
 public:
  Parameter(Backend& backend, const WeightSpec& spec, const Holders& holders);

  // With `reshard` the gathered weight is dropped after the forward pass, and gathered again for the backward pass.
  Var use(Tape& tape, DType dtype, bool reshard);

  // Sums the gradient over the replicas. Returns this rank's part of the square of its norm.
  double finish_grad();
  // Steps count from 1. AdamW's state is made at the first, as PyTorch's is. The gradient is freed.
  void update(float learning_rate, std::size_t step);

  const Buffer& shard() const { return shard_; }
  const Buffer& grad() const { return grad_.value(); }

 private:
  Buffer gathered(DType dtype) const;
  void add_grad(const Buffer& whole);

  Backend& backend_;
  WeightSpec spec_;
  Holders holders_;
  Buffer shard_;
  std::optional<Buffer> grad_, mean_, variance_;
};

}  // namespace meshci::probes
