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

#include "probes/ranks/deadline.h"

namespace meshci::probes {

class Socket {
 public:
  // Listens on the first address of `host` that this machine has.
  static Socket listen(const std::string& host, std::uint16_t port);
  // Keeps trying, since the listener may start later. `peer` names it in errors.
  static Socket connect(const std::string& host, std::uint16_t port, const std::string& peer, const Deadline& deadline);
  // Returns when one of them can be read, or at the deadline.
  static void wait_for_any(std::span<const Socket* const> sockets, const Deadline& deadline);

  Socket(Socket&& other) noexcept : fd_(std::exchange(other.fd_, -1)), peer_(std::move(other.peer_)) {}
  Socket& operator=(Socket&& other) noexcept;
  ~Socket();

  // These two never wait. `receive_some` gives "" if nothing has arrived, and no value once the peer is gone.
  std::optional<Socket> accept() const;
  std::optional<std::string> receive_some(std::size_t most) const;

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
