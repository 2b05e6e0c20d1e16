// One rank's part in the steps of training: microbatches through the pipeline, then AdamW.
#pragma once

#include "probes/model/transformer.h"

namespace meshci::probes {

// The rate is constant at first, and then falls fast. At a steady rate, two correct runs would drift apart by rounding.
float learning_rate_at(std::size_t step);

// Summed over the ranks, these are a step's mean loss and the square of its gradient's norm.
struct StepShare {
  double loss = 0;
  double grad_squares = 0;
};

class Trainer {
 public:
  Trainer(Backend& backend, const ModelSizes& sizes, const Method& method, const Mesh& mesh, const Place& place);

  // Steps count from 0, and each has its own sequences.
  StepShare train(std::size_t step);
  // This is the first half of `train`: it leaves each parameter's gradient, and updates nothing.
  StepShare find_gradients(std::size_t step);
  // Computes only the loss. The mesh must have one rank.
  double evaluate(std::size_t step);

  Transformer& model() { return model_; }

 private:
  double run_round(std::size_t first_sequence);
  Buffer receive(std::size_t stage, std::size_t rows);
  void send(std::size_t stage, const Buffer& buffer) const;

  Backend& backend_;
  std::size_t width_;
  DType dtype_;
  Mesh mesh_;
  Place place_;
  double token_weight_;
  Transformer model_;
};

}  // namespace meshci::probes
