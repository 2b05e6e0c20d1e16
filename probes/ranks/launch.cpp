#include "probes/ranks/launch.h"

#include <charconv>
#include <optional>

namespace meshci::probes {
namespace {

constexpr std::size_t kMaxPort = 65535;

struct NumberVariable {
  std::string name;
  std::size_t lowest;
  std::size_t highest;

  std::optional<std::size_t> read(const Environment& environment) const {
    const std::string text = environment(name);
    const char* const end = text.data() + text.size();
    std::size_t value = 0;
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc() || stop != end || value < lowest || value > highest) return std::nullopt;
    return value;
  }

  BadInput complaint(const Environment& environment) const {
    const std::string text = environment(name);
    return {name + (text.empty() ? " is not set" : " is '" + text + "'") + "; it must be a whole number from " +
            std::to_string(lowest) + " to " + std::to_string(highest)};
  }
};

}  // namespace

std::variant<Launch, BadInput> read_launch(const Environment& environment) {
  if (environment("RANK").empty() && environment("WORLD_SIZE").empty()) return Launch{};

  const NumberVariable world_variable{"WORLD_SIZE", 1, kMaxWorldSize};
  const auto world_size = world_variable.read(environment);
  if (!world_size) return world_variable.complaint(environment);

  const NumberVariable rank_variable{"RANK", 0, *world_size - 1};
  const auto rank = rank_variable.read(environment);
  if (!rank) return rank_variable.complaint(environment);
  if (*world_size == 1) return Launch{};

  const std::string host = environment("MASTER_ADDR");
  if (host.empty()) return BadInput{"MASTER_ADDR is not set; it must name the host of rank 0"};

  // torchrun keeps MASTER_PORT for its own store.
  const std::size_t shift = environment("TORCHELASTIC_USE_AGENT_STORE") == "True" ? 1 : 0;
  const NumberVariable port_variable{"MASTER_PORT", 1, kMaxPort - shift};
  const auto port = port_variable.read(environment);
  if (!port) return port_variable.complaint(environment);

  const NumberVariable local_variable{"LOCAL_RANK", 0, kMaxWorldSize - 1};
  const auto local_rank = environment(local_variable.name).empty() ? rank : local_variable.read(environment);
  if (!local_rank) return local_variable.complaint(environment);

  return Launch{*rank, *world_size, host, static_cast<std::uint16_t>(*port + shift), *local_rank};
}

}  // namespace meshci::probes
