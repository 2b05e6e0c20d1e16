#pragma once

#include <gtest/gtest.h>

#include "probes/cpu/cpu_backend.h"

namespace meshci::probes {

class OnLoneCpu : public testing::Test {
 public:
  TcpStore store{{}, {std::chrono::seconds(1)}};
  std::unique_ptr<Backend> owner = make_cpu_backend(store);
  Backend& backend = *owner;
};

}  // namespace meshci::probes
