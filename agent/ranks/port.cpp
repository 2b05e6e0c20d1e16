#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <random>
#include <string>

#include "agent/ranks/node.h"
#include "common/core/error.h"

namespace meshci::agent {
namespace {

// The range lies below the ports that Linux gives to outgoing connections, and below torchrun's 29400 and 29500.
constexpr int kFirstPort = 20000;
constexpr int kPairs = 4500;

template <class Address>
platform::Descriptor bound_socket(int family, const Address& address) {
  platform::Descriptor socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket || ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

// An abstract socket name serves as the lock. Like a port, it is shared by all users of a network namespace, needs no
// file, and is freed when its holder dies. Holding the port itself would keep the job from binding it.
platform::Descriptor lock_port(int port) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string name = "meshci-port-" + std::to_string(port);
  name.copy(&address.sun_path[1], name.size());
  return bound_socket(AF_UNIX, address);
}

bool is_free(int port) {
  return static_cast<bool>(bound_socket(AF_INET, sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port)}));
}

}  // namespace

PortReservation::PortReservation() {
  const int start = static_cast<int>(std::random_device("/dev/urandom")() % kPairs);
  for (int tried = 0; tried < kPairs; ++tried) {
    port_ = kFirstPort + (2 * ((start + tried) % kPairs));
    lock_ = lock_port(port_);
    if (lock_ && is_free(port_) && is_free(port_ + 1)) return;
  }
  throw EnvironmentError("no port is free for MASTER_PORT");
}

}  // namespace meshci::agent
