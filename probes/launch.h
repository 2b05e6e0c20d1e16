// Who this rank is and where the ranks meet, from torchrun's variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>

namespace meshci::probes {

struct Launch {
  std::size_t rank = 0;
  std::size_t world_size = 1;
  // Where rank 0 listens. A lone rank has no use for either.
  std::string store_host;
  std::uint16_t store_port = 0;

  bool operator==(const Launch&) const = default;
};

struct BadInput {
  std::string message;
};

// Gives a variable's value, or "" if it is not set.
using Environment = std::function<std::string(const std::string& name)>;

std::variant<Launch, BadInput> read_launch(const Environment& environment);

}  // namespace meshci::probes
