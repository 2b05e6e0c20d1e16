#include "probes/model/trainer.h"

#include <algorithm>
#include <deque>

namespace meshci::probes {
namespace {

// A microbatch that has gone forward through this stage.
struct InFlight {
  Tape tape;
  std::size_t rows = 0;
  std::optional<Grad> input_grad;
  std::optional<Grad> output_grad;
};

}  // namespace

float learning_rate_at(std::size_t step) {
  constexpr float kLevelSteps = 20;
  const float late = std::max(1.F, static_cast<float>(step) / kLevelSteps);
  return 1e-2F / (late * late);
}

Trainer::Trainer(Backend& backend, const ModelSizes& sizes, const Method& method, const Mesh& mesh, const Place& place)
    : backend_(backend),
      width_(sizes.width),
      dtype_(method.dtype),
      mesh_(mesh),
      place_(place),
      token_weight_(1 / static_cast<double>(mesh.global_batch() * sizes.sequence)),
      model_(backend, sizes, method, place) {}

StepShare Trainer::train(std::size_t step) {
  const StepShare share = find_gradients(step);
  backend_.memory_tracker().enter(Phase::optimizer);
  for (Parameter& parameter : model_.parameters()) parameter.update(learning_rate_at(step), step + 1);
  return share;
}

StepShare Trainer::find_gradients(std::size_t step) {
  const std::size_t per_round = mesh_.microbatches * mesh_.microbatch;
  const std::size_t first = step * mesh_.global_batch() + place_.dp * mesh_.rounds * per_round;
  StepShare share;
  for (std::size_t round = 0; round < mesh_.rounds; ++round) {
    share.loss += token_weight_ * run_round(first + round * per_round);
  }
  for (Parameter& parameter : model_.parameters()) share.grad_squares += parameter.finish_grad();
  return share;
}

double Trainer::evaluate(std::size_t step) {
  assert(mesh_.size() == 1);
  Tape tape(backend_, Tape::Mode::forward_only);
  const Tokens tokens = model_.tokens_of({step * mesh_.global_batch(), (step + 1) * mesh_.global_batch()});
  return token_weight_ * model_.loss(tape, model_.apply_layers(tape, model_.embed(tape, tokens), tokens), tokens, 0);
}

// All microbatches go forward and then all go back, so that no stage ever sends to one that is sending to it. The last
// stage turns each around at once and holds only the gradient, as it would under 1F1B.
double Trainer::run_round(std::size_t first_sequence) {
  const std::size_t stage = place_.pipeline->rank();
  MemoryTracker& memory_tracker = backend_.memory_tracker();
  std::deque<InFlight> in_flight;
  double loss = 0;
  for (std::size_t microbatch = 0; microbatch < mesh_.microbatches; ++microbatch) {
    memory_tracker.enter(Phase::forward);
    const std::size_t first = first_sequence + microbatch * mesh_.microbatch;
    const Tokens tokens = model_.tokens_of({first, first + mesh_.microbatch});
    InFlight& batch = in_flight.emplace_back(InFlight{Tape(backend_), tokens.ids.size()});
    Var x =
        model_.is_first_stage() ? model_.embed(batch.tape, tokens) : batch.tape.input(receive(stage - 1, batch.rows));
    if (!model_.is_first_stage()) batch.input_grad = x.grad;
    x = model_.apply_layers(batch.tape, std::move(x), tokens);
    if (model_.is_last_stage()) {
      memory_tracker.enter(Phase::loss);
      loss += model_.loss(batch.tape, x, tokens, static_cast<float>(token_weight_));
      memory_tracker.enter(Phase::backward);
      batch.tape.backward();
    } else {
      batch.output_grad = x.grad;
      send(stage + 1, x.value);
    }
  }
  memory_tracker.enter(Phase::backward);
  for (InFlight& batch : in_flight) {
    if (batch.output_grad) batch.output_grad->add(receive(stage + 1, batch.rows));
    batch.tape.backward();
    if (batch.input_grad) send(stage - 1, batch.input_grad->take());
  }
  return loss;
}

Buffer Trainer::receive(std::size_t stage, std::size_t rows) {
  const Transfer transfer{stage, backend_.allocate(dtype_, rows, width_)};
  place_.pipeline->transfer({}, {&transfer, 1});
  return transfer.buffer;
}

void Trainer::send(std::size_t stage, const Buffer& buffer) const {
  const Transfer transfer{stage, buffer};
  place_.pipeline->transfer({&transfer, 1}, {});
}

}  // namespace meshci::probes
