#include <algorithm>

#include "agent/health/report.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

std::string read_value(const platform::Path& path) {
  const std::string text = platform::read_input(path, 4096).value_or("");
  return std::string(trimmed(text));
}

}  // namespace

std::vector<PortState> read_ports(const platform::Path& sysfs) {
  std::vector<PortState> ports;
  for (const platform::Path& device : platform::entries_of(sysfs / "class/infiniband")) {
    for (const platform::Path& port : platform::entries_of(device / "ports")) {
      const std::string state = read_value(port / "state");  // "4: ACTIVE"
      ports.push_back({.name = device.filename() / port.filename(),
                       .state = state.empty() ? "UNKNOWN" : state.substr(state.rfind(' ') + 1),
                       .rate = read_value(port / "rate"),
                       .link_layer = read_value(port / "link_layer"),
                       .board = read_value(device / "board_id")});
    }
  }
  std::ranges::sort(ports, {}, &PortState::name);
  return ports;
}

}  // namespace meshci::agent
