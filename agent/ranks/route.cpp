#include "agent/ranks/route.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <optional>

#include "common/core/json.h"
#include "common/core/text.h"
#include "common/platform/process.h"

namespace meshci::agent {
namespace {

// This node's end of the way to another.
struct Route {
  std::string address;
  std::string interface;
};

// Returns the name's first IPv4 address, unless that is loopback. A static program cannot load the system's modules for
// names, so the system's own program is asked.
std::optional<in_addr> outward_address_of(const std::string& name) {
  const auto listing = platform::output_of({"getent", "--", "ahostsv4", name}, std::chrono::seconds(10));
  const std::vector<std::string> words = words_in(listing.value_or(""));
  in_addr address{};
  if (words.empty() || words[0].starts_with("127.") || ::inet_pton(AF_INET, words[0].c_str(), &address) != 1) {
    return std::nullopt;
  }
  return address;
}

// To connect a datagram socket chooses a route, and sends nothing.
std::optional<in_addr> source_towards(in_addr peer) {
  const platform::Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_in end{.sin_family = AF_INET, .sin_port = htons(9), .sin_addr = peer};
  auto* const address = reinterpret_cast<sockaddr*>(&end);
  socklen_t size = sizeof end;
  if (!socket || ::connect(socket.get(), address, size) != 0 || ::getsockname(socket.get(), address, &size) != 0) {
    return std::nullopt;
  }
  return end.sin_addr;
}

std::optional<Route> route_from(in_addr source) {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return std::nullopt;
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> interfaces(first, ::freeifaddrs);
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET) continue;
    if (reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr.s_addr != source.s_addr) continue;
    std::array<char, INET_ADDRSTRLEN> text{};
    return Route{::inet_ntop(AF_INET, &source, text.data(), text.size()), one->ifa_name};
  }
  return std::nullopt;
}

}  // namespace

std::string choose_own_address(Launch& launch, const AttemptDir& dir, int node, const std::string& own_name) {
  if (launch.cluster_programs.empty() || launch.nodes == 1 || outward_address_of(own_name)) return own_name;
  const auto card = decode<NodeCard>(platform::read_file(dir.card(node == 0 ? 1 : 0)).value_or(""));
  const auto peer = outward_address_of(card.address);
  const auto source = peer ? source_towards(*peer) : std::nullopt;
  const auto route = source ? route_from(*source) : std::nullopt;
  if (!route) return own_name;
  launch.variables.try_emplace("GLOO_SOCKET_IFNAME", route->interface);
  return route->address;
}

}  // namespace meshci::agent
