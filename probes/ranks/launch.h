// Reads this rank's number and the ranks' meeting point from torchrun's variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>

#include "probes/ranks/bad_input.h"

namespace meshci::probes {

// Each pair of ranks holds a connection, so a larger number can only be a mistake.
inline constexpr std::size_t kMaxWorldSize = 16384;

struct Launch {
  std::size_t rank = 0;
  std::size_t world_size = 1;
  // Where rank 0 listens. A lone rank has no use for either.
  std::string store_host;
  std::uint16_t store_port = 0;
  // Chooses the GPU.
  std::size_t local_rank = 0;

  bool operator==(const Launch&) const = default;
};

// Gives a variable's value, or "" if it is not set.
using Environment = std::function<std::string(const std::string& name)>;

std::variant<Launch, BadInput> read_launch(const Environment& environment);

}  // namespace meshci::probes
