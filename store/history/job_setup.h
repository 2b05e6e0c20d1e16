#pragma once

// What a job's numbers may rightly change with. Its code and its software are no part of that: they are what is tested.

#include <optional>
#include <string>

#include "common/core/plan.h"
#include "common/core/step.h"

namespace meshci::history {

struct JobSetup {
  JobPlan plan;
  Work work;
  std::string gpu;             // Empty if it is not known.
  std::string tried_variable;  // "NAME=value", where a bisection over values set one.
};

// Why an earlier run is no standard for a later one.
struct Restart {
  const char* cause = "";    // "baseline", "size", "cluster", "gpu", "recipe" or "golden".
  std::string reason;        // "its size changed from 2 to 4 ranks"
  bool keeps_steps = false;  // The change does not explain a run without steps.
};

std::optional<Restart> change_between(const JobSetup& earlier, const JobSetup& later);

}  // namespace meshci::history
