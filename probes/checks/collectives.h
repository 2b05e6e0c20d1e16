// The collectives probe: all-reduce and all-to-all, checked for values and timed.
#pragma once

#include <optional>

#include "probes/checks/report.h"

namespace meshci::probes {

enum class CollectiveFault { none, bit_flip, slow_rank };

struct CollectivesOptions {
  std::optional<double> mib;  // Each rank's buffer. The default suits the device.
  std::size_t iterations = 10;
  double min_busbw_gbps = 0;
  CollectiveFault inject = CollectiveFault::none;
  std::size_t inject_rank = 0;
};

Report probe_collectives(Backend& backend, const CollectivesOptions& options);

}  // namespace meshci::probes
