#pragma once

#include "common/core/history.h"

namespace meshci::regression {

// All that is recorded of what one attempt ran in.
struct Surroundings {
  Milestone where;
  bool dirty = false;
  std::optional<Environment> environment;
  std::string image;
  std::map<std::string, std::string> settings;  // The resolved recipe's, by dotted key, and the job's variables.
  std::vector<std::string> hosts;
};

Contrast contrast_of(const Surroundings& before, const Surroundings& after);

}  // namespace meshci::regression
