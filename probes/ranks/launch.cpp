#include "probes/ranks/launch.h"

#include <charconv>
#include <optional>

namespace meshci::probes {

std::variant<Launch, BadInput> read_launch(const Environment& environment) {
  constexpr std::size_t kMaxPort = 65535;
  if (environment("RANK").empty() && environment("WORLD_SIZE").empty()) return Launch{};

  std::optional<BadInput> bad;  // The first variable that is wrong.
  const auto number = [&](const std::string& name, std::size_t lowest, std::size_t highest) {
    const std::string text = environment(name);
    const char* const end = text.data() + text.size();
    std::size_t value = 0;
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (!bad && (error != std::errc() || stop != end || value < lowest || value > highest)) {
      bad = BadInput{name + (text.empty() ? " is not set" : " is '" + text + "'") +
                     "; it must be a whole number from " + std::to_string(lowest) + " to " + std::to_string(highest)};
    }
    return value;
  };
  const std::size_t world_size = number("WORLD_SIZE", 1, kMaxWorldSize);
  const std::size_t rank = number("RANK", 0, world_size - 1);
  if (bad) return *bad;
  if (world_size == 1) return Launch{};

  const std::string host = environment("MASTER_ADDR");
  if (host.empty()) return BadInput{"MASTER_ADDR is not set; it must name the host of rank 0"};
  // torchrun keeps MASTER_PORT for its own store.
  const std::size_t shift = environment("TORCHELASTIC_USE_AGENT_STORE") == "True" ? 1 : 0;
  const std::size_t port = number("MASTER_PORT", 1, kMaxPort - shift);
  const std::size_t local_rank = environment("LOCAL_RANK").empty() ? rank : number("LOCAL_RANK", 0, kMaxWorldSize - 1);
  if (bad) return *bad;
  return Launch{rank, world_size, host, static_cast<std::uint16_t>(port + shift), local_rank};
}

}  // namespace meshci::probes
