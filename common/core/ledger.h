#pragma once

#include "common/core/incident.h"

namespace meshci {

// All that a branch's later incidents depend on, of its pipelines up to one. With it, those need not be read again.
struct Ledger {
  struct Failing {
    JobKey key;
    std::string scope;
    std::int64_t pipeline = 0;  // The last in which the job failed so.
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
