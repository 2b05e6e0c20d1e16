#pragma once

#include <string>
#include <variant>

namespace meshci::probes {

// A flag, variable or file that no probe can run on. The message names it.
struct BadInput {
  std::string message;
};

template <typename T>
using OrBadInput = std::variant<T, BadInput>;

}  // namespace meshci::probes
