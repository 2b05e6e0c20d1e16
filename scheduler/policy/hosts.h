#pragma once

// Which hosts an attempt should keep away from.

#include <string>
#include <vector>

#include "common/core/pipeline.h"

namespace meshci::policy {

// The hosts that keep turning up in the hardware and network failures of different jobs, worst first. `visits` is
// oldest first. A fault of the whole fabric must not exclude the whole cluster, so it gives at most a quarter of it.
std::vector<Exclusion> exclusions_of(const std::string& project, const Cluster& cluster,
                                     const std::vector<Visit>& visits, Time now);

// The suspects of the job's own failures, latest first, and then the excluded hosts: as many as the cluster can spare.
std::vector<std::string> hosts_to_avoid(const Cluster& cluster, const Job& job, const std::vector<Exclusion>& excluded);

// Whether the attempt waits in a queue for nodes that are out of service, while it avoids others. It is then
// withdrawn, and its job's later attempts avoid none.
bool lacks_nodes_for_avoiding(const Attempt& attempt);

}  // namespace meshci::policy
