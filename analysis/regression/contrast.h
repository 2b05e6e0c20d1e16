#pragma once

#include "common/core/history.h"

namespace meshci::regression {

// The recorded commit, software, settings and hosts of one attempt.
struct RunContext {
  Milestone where;
  bool dirty = false;
  std::optional<Environment> environment;
  std::string image;
  std::map<std::string, std::string> settings;  // The recipe's values by dotted key, and the job's variables.
  std::vector<std::string> hosts;
};

Contrast contrast_of(const RunContext& before, const RunContext& after);

}  // namespace meshci::regression
