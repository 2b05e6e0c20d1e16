#include "probes/ranks/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>
#include <thread>
#include <vector>

namespace meshci::probes {
namespace {

constexpr std::chrono::milliseconds kRetryPause{20};
// An address that drops packets must not use up the time of the host's other addresses.
constexpr std::chrono::milliseconds kConnectLimit{5000};

constexpr std::size_t kLargestRead = 1 << 20;

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

bool try_again(int error) { return error == EAGAIN || error == EINTR; }

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found); error != 0) {
    throw std::runtime_error("cannot resolve '" + host + "': " + gai_strerror(error));
  }
  return {found, &freeaddrinfo};
}

// Returns -1 on failure, with errno set.
int open_socket(const addrinfo& address) {
  const int fd = socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return fd;
  const int on = 1;
  // Otherwise the last run's connections would hold the port for a minute.
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return fd;
}

// Returns false if the deadline came first.
bool wait_for(std::vector<pollfd> watched, const Deadline& deadline) {
  for (;;) {
    const int ready = poll(watched.data(), watched.size(), static_cast<int>(deadline.left().count()));
    if (ready >= 0) return ready > 0;
    if (errno != EINTR) fail(errno, "poll");
  }
}

struct Endpoint {
  std::string host;
  std::string port;

  bool operator==(const Endpoint&) const = default;
};

std::optional<Endpoint> as_numbers(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  constexpr int kFlags = NI_NUMERICHOST | NI_NUMERICSERV;
  if (getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(), kFlags) != 0) return std::nullopt;
  return Endpoint{host.data(), port.data()};
}

// `query` is getsockname or getpeername. Gives nothing if the socket has no such end.
std::optional<Endpoint> endpoint(int fd, int (*query)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  return query(fd, address, &size) == 0 ? as_numbers(address, size) : std::nullopt;
}

// Returns 0 or an errno value.
int connect_once(int fd, const addrinfo& address, const Deadline& deadline) {
  if (connect(fd, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  if (!wait_for({{fd, POLLOUT}}, Deadline(std::min(deadline.left(), kConnectLimit)))) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) != 0) return errno;
  if (error != 0) return error;
  // While nothing listens, the kernel may give this end the very port that it calls, and TCP then joins it to itself.
  return endpoint(fd, getsockname) == endpoint(fd, getpeername) ? ECONNREFUSED : 0;
}

}  // namespace

bool is_loopback(const std::string& address) { return address.starts_with("127.") || address == "::1"; }

std::vector<std::string> addresses_of(const std::string& host) {
  try {
    const Addresses addresses = resolve(host, 0);
    std::vector<std::string> numbers;
    for (const addrinfo* address = addresses.get(); address; address = address->ai_next) {
      numbers.push_back(as_numbers(address->ai_addr, address->ai_addrlen).value().host);
    }
    return numbers;
  } catch (const std::runtime_error&) {
    return {};
  }
}

Socket Socket::listen(const std::string& host, std::uint16_t port) {
  const Addresses addresses = resolve(host, port);
  int error = 0;
  // A port in use ends the search: callers would reach its owner before they tried the next address.
  for (const addrinfo* address = addresses.get(); address && error != EADDRINUSE; address = address->ai_next) {
    Socket listener(open_socket(*address));
    const int fd = listener.fd_;
    if (fd >= 0 && bind(fd, address->ai_addr, address->ai_addrlen) == 0 && ::listen(fd, SOMAXCONN) == 0) {
      return listener;
    }
    error = errno;
  }
  fail(error, "cannot listen on " + host + ":" + std::to_string(port));
}

Socket Socket::connect(const std::string& host, std::uint16_t port, const std::string& peer, const Deadline& deadline) {
  const Addresses addresses = resolve(host, port);
  int error = 0;
  do {
    for (const addrinfo* address = addresses.get(); address; address = address->ai_next) {
      Socket link(open_socket(*address));
      link.name_peer(peer);
      error = link.fd_ < 0 ? errno : connect_once(link.fd_, *address, deadline);
      if (error == 0) return link;
    }
    std::this_thread::sleep_for(std::min(deadline.left(), kRetryPause));
  } while (!deadline.passed());
  throw deadline.timed_out(peer + " to listen: " + std::generic_category().message(error));
}

bool Socket::wait_for_any(std::span<const Socket* const> to_read, std::span<const Socket* const> to_write,
                          const Deadline& deadline) {
  std::vector<pollfd> watched;
  watched.reserve(to_read.size() + to_write.size());
  for (const Socket* socket : to_read) watched.push_back({socket->fd_, POLLIN});
  for (const Socket* socket : to_write) watched.push_back({socket->fd_, POLLOUT});
  return wait_for(std::move(watched), deadline);
}

Socket& Socket::operator=(Socket&& other) noexcept {
  std::swap(fd_, other.fd_);
  std::swap(peer_, other.peer_);
  return *this;
}

Socket::~Socket() {
  if (fd_ >= 0) close(fd_);
}

std::optional<Socket> Socket::accept() const {
  // It inherits TCP_NODELAY.
  const int fd = accept4(fd_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (fd >= 0) return Socket(fd);
  if (try_again(errno) || errno == ECONNABORTED) return std::nullopt;
  fail(errno, "accept");
}

std::optional<std::string> Socket::receive_some(std::size_t most) const {
  std::string bytes(most, '\0');
  const auto count = receive_into(bytes);
  if (!count) return std::nullopt;
  bytes.resize(*count);
  return bytes;
}

std::optional<std::size_t> Socket::receive_into(std::span<char> room) const {
  const ssize_t count = recv(fd_, room.data(), room.size(), 0);
  if (count < 0 && try_again(errno)) return 0;
  return count > 0 ? std::optional(static_cast<std::size_t>(count)) : std::nullopt;
}

std::optional<std::size_t> Socket::send_some(std::span<const char> bytes) const {
  const ssize_t count = ::send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (count < 0 && try_again(errno)) return 0;
  return count >= 0 ? std::optional(static_cast<std::size_t>(count)) : std::nullopt;
}

bool Socket::hung_up() const { return wait_for({{fd_, POLLRDHUP}}, Deadline(std::chrono::milliseconds(0))); }

void Socket::send(std::string_view bytes, const Deadline& deadline) const {
  while (!bytes.empty()) {
    if (!wait_for({{fd_, POLLOUT}}, deadline)) throw deadline.timed_out(peer_ + " to take a message");
    const auto count = send_some(bytes);
    if (!count) throw closed("it to take a message");
    bytes.remove_prefix(*count);
  }
}

std::string Socket::receive(std::size_t size, const std::string& awaited, const Deadline& deadline) const {
  std::string bytes;
  while (bytes.size() < size) {
    if (!wait_for({{fd_, POLLIN}}, deadline)) throw deadline.timed_out(awaited);
    const auto more = receive_some(std::min(size - bytes.size(), kLargestRead));
    if (!more) throw closed(awaited);
    bytes += *more;
  }
  return bytes;
}

std::string Socket::local_host() const { return endpoint(fd_, getsockname).value().host; }

std::uint16_t Socket::local_port() const {
  return static_cast<std::uint16_t>(std::stoul(endpoint(fd_, getsockname).value().port));
}

std::runtime_error Socket::closed(const std::string& awaited) const {
  return std::runtime_error("Connection closed by peer (" + peer_ + ") while waiting for " + awaited);
}

}  // namespace meshci::probes
