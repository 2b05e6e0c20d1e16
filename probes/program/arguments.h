#pragma once

#include <chrono>
#include <string>
#include <variant>

#include "probes/ep_parity.h"
#include "probes/launch.h"

namespace meshci::probes {

enum class BackendChoice { automatic, cuda, cpu };

struct Arguments {
  BackendChoice backend = BackendChoice::automatic;
  bool json = false;
  std::chrono::milliseconds timeout{};
  EpParityOptions ep_parity;
};

// The answer to --help or --version.
struct Answer {
  std::string text;
};

std::variant<Arguments, Answer, BadInput> parse_arguments(int argc, const char* const* argv,
                                                          const Environment& environment);

}  // namespace meshci::probes
