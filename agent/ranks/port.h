#pragma once

#include "common/platform/descriptor.h"

namespace meshci::agent {

// A free MASTER_PORT that no other job on this host will be given while this object lives, whoever runs it. The port
// above it is the job's too: under torchrun, which takes MASTER_PORT for itself, meshci-probe meets there.
class PortReservation {
 public:
  PortReservation();

  int port() const { return port_; }

 private:
  platform::Descriptor token_;
  int port_ = 0;
};

}  // namespace meshci::agent
