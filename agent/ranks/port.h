#pragma once

#include "common/platform/descriptor.h"

namespace meshci::agent {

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

}  // namespace meshci::agent
