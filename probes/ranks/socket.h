// TCP sockets on which no call waits past its deadline. Failures are exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "probes/ranks/deadline.h"

namespace meshci::probes {

// `address` is a number, as `Socket::local_host` gives it.
bool is_loopback(const std::string& address);

// Returns the addresses of `host`, as numbers. There are none if it cannot be resolved.
std::vector<std::string> addresses_of(const std::string& host);

class Socket {
 public:
  // Listens on the first address of `host` that this machine has.
  static Socket listen(const std::string& host, std::uint16_t port);
  // Keeps trying, since the listener may start later. `peer` names it in errors.
  static Socket connect(const std::string& host, std::uint16_t port, const std::string& peer, const Deadline& deadline);
  // Returns true when one of them can be read or written, and false at the deadline.
  static bool wait_for_any(std::span<const Socket* const> to_read, std::span<const Socket* const> to_write,
                           const Deadline& deadline);

  Socket(Socket&& other) noexcept : fd_(std::exchange(other.fd_, -1)), peer_(std::move(other.peer_)) {}
  Socket& operator=(Socket&& other) noexcept;
  ~Socket();

  // These four never wait. The last three give what could be moved at once, and no value if the peer is gone.
  std::optional<Socket> accept() const;
  std::optional<std::string> receive_some(std::size_t most) const;
  std::optional<std::size_t> receive_into(std::span<char> room) const;
  std::optional<std::size_t> send_some(std::span<const char> bytes) const;

  // Returns whether the peer is gone. It reads nothing, so another thread may be using the socket.
  bool hung_up() const;

  void send(std::string_view bytes, const Deadline& deadline) const;
  // `awaited` says in errors what the bytes would have meant.
  std::string receive(std::size_t size, const std::string& awaited, const Deadline& deadline) const;

  std::string local_host() const;
  std::uint16_t local_port() const;

  void name_peer(std::string peer) { peer_ = std::move(peer); }
  const std::string& peer() const { return peer_; }
  // This is worded as Gloo words it, so that one triage rule reads both.
  std::runtime_error closed(const std::string& awaited) const;

 private:
  explicit Socket(int fd) : fd_(fd) {}

  int fd_;
  std::string peer_;
};

}  // namespace meshci::probes
