#pragma once

#include <cstdint>
#include <optional>

#include "common/core/expectation.h"

namespace meshci::regression {

// A tolerance with nothing left unset. A share is of the reference's memory, and otherwise of the larger number.
struct Limits {
  Band first_loss{1e-2, 0.01};
  Band loss{1e-2, 0.01};
  Band grad_norm{1e-3, 0.2};
  Band memory{0, 0.03};
  Band throughput{0, 0.07};
  Band step_time{1e-4, 0.07};
  double missing_steps = 0;  // The share of the reference's that a run may lack.
  std::optional<std::int64_t> warmup_steps;
};

}  // namespace meshci::regression
