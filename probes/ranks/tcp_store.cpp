#include "probes/ranks/tcp_store.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

// A rank joins with this, its rank and its world size. Rank 0 answers with this alone once all have joined.
constexpr std::string_view kGreeting = "meshci-probe 2\n";
constexpr std::size_t kHelloSize = kGreeting.size() + 2 * kNumberSize;
constexpr std::size_t kMaxValueSize = 1 << 30;
constexpr std::size_t kMaxRanksNamed = 8;

std::string rank_name(std::size_t rank) { return "rank " + std::to_string(rank); }

std::string framed(const std::string& value) { return encode_number(value.size()) + value; }

std::string receive_framed(const Socket& link, const Deadline& deadline) {
  const std::string awaited = "a value from " + link.peer();
  const std::uint64_t size = decode_number(link.receive(kNumberSize, awaited, deadline));
  if (size > kMaxValueSize) throw std::runtime_error(link.peer() + " sent a value that is too long");
  return link.receive(size, awaited, deadline);
}

// Rank 0's side of joining. A caller that is not a probe, such as a health check, is dropped and delays nobody.
class Rendezvous {
 public:
  explicit Rendezvous(const Launch& launch)
      : world_size_(launch.world_size), listener_(Socket::listen(launch.store_host, launch.store_port)) {}

  std::vector<Socket> gather(const Deadline& deadline) {
    while (joined_.size() + 1 < world_size_) {
      if (deadline.passed()) throw deadline.timed_out(awaited());
      Socket::wait_for_any(sockets(), deadline);
      // A rank that has joined sends nothing until it is answered, so any event on its socket means that it has gone.
      for (const auto& [rank, link] : joined_) {
        if (link.receive_some(1) != "") throw link.closed(awaited());
      }
      if (auto link = listener_.accept()) callers_.push_back({std::move(*link)});
      for (Caller& caller : std::exchange(callers_, {})) read_hello(std::move(caller));
    }
    std::vector<Socket> links;
    links.reserve(joined_.size());
    for (auto& [rank, link] : joined_) links.push_back(std::move(link));
    return links;
  }

 private:
  struct Caller {
    Socket link;
    std::string hello;
  };

  void read_hello(Caller caller) {
    const auto more = caller.link.receive_some(kHelloSize - caller.hello.size());
    if (!more) return;
    caller.hello += *more;
    if (caller.hello.size() < kHelloSize) {
      callers_.push_back(std::move(caller));
    } else if (caller.hello.starts_with(kGreeting)) {
      admit(std::move(caller.link), decode_number(caller.hello.substr(kGreeting.size(), kNumberSize)),
            decode_number(caller.hello.substr(kGreeting.size() + kNumberSize)));
    }
  }

  void admit(Socket link, std::size_t rank, std::size_t world_size) {
    if (world_size != world_size_ || rank >= world_size_) {
      throw std::runtime_error(rank_name(rank) + " has WORLD_SIZE " + std::to_string(world_size) + ", but rank 0 has " +
                               std::to_string(world_size_));
    }
    if (rank == 0 || joined_.contains(rank)) {
      throw std::runtime_error("two processes joined as " + rank_name(rank) + "; do two jobs share a MASTER_PORT?");
    }
    link.name_peer(rank_name(rank));
    joined_.emplace(rank, std::move(link));
  }

  std::vector<const Socket*> sockets() const {
    std::vector<const Socket*> all{&listener_};
    for (const Caller& caller : callers_) all.push_back(&caller.link);
    for (const auto& [rank, link] : joined_) all.push_back(&link);
    return all;
  }

  std::string awaited() const {
    std::string names;
    std::size_t absent = 0;
    for (std::size_t rank = 1; rank < world_size_; ++rank) {
      if (joined_.contains(rank)) continue;
      if (++absent <= kMaxRanksNamed) names += (absent == 1 ? "" : ", ") + std::to_string(rank);
    }
    if (absent > kMaxRanksNamed) names += " and " + std::to_string(absent - kMaxRanksNamed) + " more";
    // The number shows when MASTER_ADDR resolves to a loopback address here, which other hosts cannot reach.
    return (absent == 1 ? "rank " : "ranks ") + names + " to join at " + listener_.local_host() + ":" +
           std::to_string(listener_.local_port());
  }

  std::size_t world_size_;
  Socket listener_;
  std::vector<Caller> callers_;
  std::map<std::size_t, Socket> joined_;
};

Socket join(const Launch& launch, const Deadline& deadline) {
  const std::string place = launch.store_host + ":" + std::to_string(launch.store_port);
  Socket link = Socket::connect(launch.store_host, launch.store_port, "rank 0 at " + place, deadline);
  link.send(std::string(kGreeting) + encode_number(launch.rank) + encode_number(launch.world_size), deadline);
  if (link.receive(kGreeting.size(), "every rank to join at " + place, deadline) != kGreeting) {
    throw std::runtime_error("the program that listens on " + place + " is not meshci-probe");
  }
  return link;
}

}  // namespace

TcpStore::TcpStore(const Launch& launch, std::chrono::milliseconds timeout) : launch_(launch), timeout_(timeout) {
  if (launch.world_size == 1) return;
  if (launch.rank != 0) {
    links_.push_back(join(launch, Deadline(timeout)));
    return;
  }
  links_ = Rendezvous(launch).gather(Deadline(timeout));
  const Deadline deadline(timeout);
  for (const Socket& link : links_) link.send(kGreeting, deadline);
}

std::vector<std::string> TcpStore::gather(const std::string& value) const {
  const Deadline deadline(timeout_);
  if (rank() != 0) {
    links_.front().send(framed(value), deadline);
    return {};
  }
  std::vector<std::string> values{value};
  for (const Socket& link : links_) values.push_back(receive_framed(link, deadline));
  return values;
}

std::vector<std::string> TcpStore::exchange(const std::string& value) const {
  std::vector<std::string> values = gather(value);
  const Deadline deadline(timeout_);
  if (rank() != 0) {
    while (values.size() < size()) values.push_back(receive_framed(links_.front(), deadline));
    return values;
  }
  std::string reply;
  for (const std::string& each : values) reply += framed(each);
  for (const Socket& link : links_) link.send(reply, deadline);
  return values;
}

std::optional<std::string> TcpStore::lost_peer(const std::string& awaited) const {
  const auto link = std::ranges::find_if(links_, &Socket::hung_up);
  if (link == links_.end()) return std::nullopt;
  return link->closed(awaited).what();
}

}  // namespace meshci::probes
