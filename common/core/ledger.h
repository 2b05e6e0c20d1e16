#pragma once

#include "common/core/incident.h"

namespace meshci {

// A branch's open incidents as of one pipeline. Later incidents are worked out from it, without the earlier pipelines.
struct Ledger {
  struct Failing {
    JobKey key;
    std::string scope;
    std::int64_t pipeline = 0;  // The last pipeline in which the job failed this way.
  };
  struct Open {
    Incident incident;
    std::vector<Failing> failing;
  };
  struct Pass {
    JobKey key;
    Milestone where;
  };

  std::int64_t position = 0;
  std::vector<Open> open;
  std::vector<Pass> last_passes;
};

}  // namespace meshci
