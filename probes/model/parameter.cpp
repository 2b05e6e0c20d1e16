#include "probes/model/parameter.h"

#include <algorithm>

#include "probes/model/routing.h"

namespace meshci::probes {
namespace {

// A shard is a flat run of elements. It is kept as rows so that kernels can share it out.
constexpr std::size_t kShardColumns = 4096;

}  // namespace

Parameter::Parameter(Backend& backend, const WeightSpec& spec, const Holders& holders)
    : backend_(backend), spec_(spec), holders_(holders) {
  const std::size_t share = parts_needed(spec.rows * spec.columns, holders.shards->size());
  const std::size_t columns = std::min(share, kShardColumns);
  // What lies past the weight's end is padding, which is never read and has no gradient.
  shard_ = backend.allocate(DType::f32, parts_needed(share, columns), columns);
  const std::size_t first = spec.first_row * spec.columns + holders.shards->rank() * shard_.count();
  backend.run(kernels::Fill{shard_, spec.centre, spec.spread, spec.seed, first}, shard_);
}

Buffer Parameter::gathered(DType dtype) const {
  const Buffer padded = all_gather(backend_, *holders_.shards, cast(backend_, shard_, dtype));
  return padded.with_columns(1).part(0, spec_.rows * spec_.columns).with_columns(spec_.columns);
}

Var Parameter::use(Tape& tape, DType dtype, bool reshard) {
  Var weight = tape.result(gathered(dtype), [this](const Buffer& grad) { add_grad(grad); });
  if (reshard) weight.fetch = [this, dtype] { return gathered(dtype); };
  return weight;
}

void Parameter::add_grad(const Buffer& whole) {
  const Buffer padded = filled(backend_, DType::f32, shard_.rows * holders_.shards->size(), shard_.columns, 0);
  const Buffer used = padded.with_columns(1).part(0, whole.count()).with_columns(whole.columns);
  backend_.run(kernels::Add{used, whole}, used);
  const Buffer mine = reduce_scatter(backend_, *holders_.shards, padded);
  if (grad_) {
    backend_.run(kernels::Add{*grad_, *grad_, mine}, mine);
  } else {
    grad_ = mine;
  }
}

double Parameter::finish_grad() {
  Group& replicas = *holders_.replicas;
  if (replicas.size() > 1) replicas.all_reduce(grad(), grad());
  return dot_of(backend_, grad(), grad()) / static_cast<double>(replicas.size());
}

void Parameter::update(float learning_rate, std::size_t step) {
  if (!mean_) {
    mean_ = filled(backend_, DType::f32, shard_.rows, shard_.columns, 0);
    variance_ = filled(backend_, DType::f32, shard_.rows, shard_.columns, 0);
  }
  backend_.run(kernels::AdamW{shard_, *mean_, *variance_, grad(), learning_rate, static_cast<float>(step)}, shard_);
  grad_.reset();
}

}  // namespace meshci::probes
