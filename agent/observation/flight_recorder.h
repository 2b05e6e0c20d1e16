#pragma once

#include <stop_token>

#include "common/core/launch.h"
#include "common/platform/files.h"

namespace meshci::agent {

// PyTorch's flight recorder keeps each rank's latest collectives. With NCCL, a rank dumps them when its watchdog fires,
// or when anything is written to a named pipe that it has made.
class FlightRecorder {
 public:
  FlightRecorder(const AttemptDir& dir, int world_size);

  // Turns it on, and points it at the attempt's folder and this node's pipes. Variables that the recipe sets are kept.
  void prepare(Variables& variables);

  // Asks this node's ranks to dump. If any has a pipe, this waits for the dumps of the whole job, since stopping a rank
  // would disturb its peers on other nodes. A dump that is under way is given up to kLongestDumpWait.
  void dump(const std::stop_token& stop) const;

  void remove_pipes() const;

 private:
  std::vector<platform::Path> pipes() const;

  platform::Path folder_;
  int world_size_;
  platform::Path pipe_stem_;  // It is empty if the recipe names the pipes itself.
};

}  // namespace meshci::agent
