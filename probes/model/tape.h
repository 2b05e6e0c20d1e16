// Reverse-mode differentiation. Each operation leaves a step on the tape, and `backward` takes them last to first.
// That order depends on no value, so every rank reaches the collectives of the backward pass alike. A step holds only
// the buffers that it needs and frees them when it has run, so memory rises and falls as it does in PyTorch.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "probes/device/arrays.h"

namespace meshci::probes {

// Where the gradient of one value is summed. Copies share it.
class Grad {
 public:
  explicit Grad(Backend& backend) : backend_(&backend), sum_(std::make_shared<std::optional<Buffer>>()) {}

  void add(const Buffer& part) const { *sum_ = *sum_ ? probes::add(*backend_, **sum_, part) : part; }
  // Returns the sum and clears it. Something must have been added.
  Buffer take() const { return std::exchange(*sum_, std::nullopt).value(); }

 private:
  Backend* backend_;
  std::shared_ptr<std::optional<Buffer>> sum_;
};

// Gives a buffer again, in the backward pass.
using Saved = std::function<Buffer()>;

struct Var {
  Buffer value;
  Grad grad;
  // It is set for a value that is cheaper to fetch again than to keep.
  Saved fetch;

  Saved saved() const {
    return fetch ? fetch : [kept = value] { return kept; };
  }
};

class Tape {
 public:
  enum class Mode { record, forward_only };

  explicit Tape(Backend& backend, Mode mode = Mode::record) : backend_(backend), mode_(mode) {}

  Backend& backend() const { return backend_; }

  Var input(const Buffer& value) const { return {value, Grad(backend_)}; }

  // The result of an operation. `step` is given its gradient, and adds to those of the operands.
  Var result(const Buffer& value, std::function<void(const Buffer& grad)> step) {
    Var var = input(value);
    on_backward([grad = var.grad, step = std::move(step)] { step(grad.take()); });
    return var;
  }

  void on_backward(std::function<void()> step) {
    if (mode_ == Mode::record) steps_.push_back(std::move(step));
  }

  void backward() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

 private:
  Backend& backend_;
  Mode mode_;
  std::vector<std::function<void()>> steps_;
};

}  // namespace meshci::probes
