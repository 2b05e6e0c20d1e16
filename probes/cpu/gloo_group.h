// The ranks of a job, each joined to every other by Gloo over TCP.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "probes/launch.h"

namespace gloo {
class Context;
}  // namespace gloo

namespace meshci::probes {

// Gloo writes to sockets with no guard against SIGPIPE, so the program must ignore that signal.
class GlooGroup {
 public:
  // There are at least two ranks. Each wait, now or later, throws after `timeout`.
  GlooGroup(const Launch& launch, std::chrono::milliseconds timeout);

  void all_to_all(void* input, const std::vector<std::int64_t>& send_bytes, void* output,
                  const std::vector<std::int64_t>& receive_bytes);

 private:
  std::shared_ptr<gloo::Context> context_;
};

}  // namespace meshci::probes
