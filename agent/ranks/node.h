#pragma once

#include <string>

#include "common/core/launch.h"
#include "common/platform/descriptor.h"

namespace meshci::agent {

// Claims one node of an attempt and runs its ranks to their end. Returns false if any failed or had to be stopped.
// If the node is already claimed, it starts nothing.
bool run_node(const AttemptDir& dir, int node, const std::string& master_addr);

// subreaper.cpp
// Forks, and returns in the child. The parent becomes a subreaper, forwards signals, and exits as the child does. If
// the child is killed, the parent first kills every process that it left, which a Slurm without cgroups would lose
// track of. Call this before any thread starts.
void fork_under_subreaper();

// port.cpp
// Reserves a free MASTER_PORT against every other job on this host, whoever runs it, while this object lives. The next
// port is reserved too: under torchrun, which takes MASTER_PORT for itself, meshci-probe's ranks meet there.
class PortReservation {
 public:
  PortReservation();

  int port() const { return port_; }

 private:
  platform::Descriptor lock_;
  int port_ = 0;
};

// slurm_allocation.cpp: What an agent does differently inside a Slurm allocation.

// Writes this node's name and address to the attempt directory, and adds the agent's own variables to the launch's.
void join_allocation(Launch& launch, const AttemptDir& dir, int node, const std::string& own_address);

}  // namespace meshci::agent
