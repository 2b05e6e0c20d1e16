#pragma once

#include <optional>
#include <string>

#include "common/core/expectation.h"
#include "common/core/step.h"

namespace meshci {

// What an attempt's numbers are compared with.
struct Reference {
  std::string name;  // "the golden curve". Empty if there is nothing to compare with.
  Curve curve;
  Band first_loss;
  Band loss;
  std::optional<double> capacity_gib;  // Of one GPU.
};

}  // namespace meshci
