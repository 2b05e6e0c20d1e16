#include "probes/ranks/tcp_store.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>

#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

// A rank joins with this, its rank and its world size. Once all have joined, rank 0 answers with this and its address.
constexpr std::string_view kGreeting = "meshci-probe 3\n";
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

// The listener's side of joining. A caller that is not a probe, such as a health check, is dropped and delays nobody.
class Rendezvous {
 public:
  // `expected` is in rising order.
  Rendezvous(std::size_t world_size, std::vector<std::size_t> expected, Socket listener)
      : world_size_(world_size), expected_(std::move(expected)), listener_(std::move(listener)) {}

  std::map<std::size_t, Socket> gather(const Deadline& deadline) && {
    while (joined_.size() < expected_.size()) {
      if (deadline.passed()) throw deadline.timed_out(awaited());
      Socket::wait_for_any(sockets(), {}, deadline);
      // A rank that has joined sends nothing until it is answered, so any event on its socket means that it has gone.
      for (const auto& [rank, link] : joined_) {
        if (link.receive_some(1) != "") throw link.closed(awaited());
      }
      if (auto link = listener_.accept()) callers_.push_back({std::move(*link)});
      for (Caller& caller : std::exchange(callers_, {})) read_hello(std::move(caller));
    }
    return std::move(joined_);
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
    if (!std::ranges::binary_search(expected_, rank) || joined_.contains(rank)) {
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
    for (const std::size_t rank : expected_) {
      if (joined_.contains(rank)) continue;
      if (++absent <= kMaxRanksNamed) names += (absent == 1 ? "" : ", ") + std::to_string(rank);
    }
    if (absent > kMaxRanksNamed) names += " and " + std::to_string(absent - kMaxRanksNamed) + " more";
    return (absent == 1 ? "rank " : "ranks ") + names + " to join at " + listener_.local_host() + ":" +
           std::to_string(listener_.local_port());
  }

  std::size_t world_size_;
  std::vector<std::size_t> expected_;
  Socket listener_;
  std::vector<Caller> callers_;
  std::map<std::size_t, Socket> joined_;
};

std::string hello_of(const Launch& launch) {
  return std::string(kGreeting) + encode_number(launch.rank) + encode_number(launch.world_size);
}

Socket join(const Launch& launch, const Deadline& deadline) {
  const std::string place = launch.store_host + ":" + std::to_string(launch.store_port);
  Socket link = Socket::connect(launch.store_host, launch.store_port, "rank 0 at " + place, deadline);
  link.send(hello_of(launch), deadline);
  if (link.receive(kGreeting.size(), "every rank to join at " + place, deadline) != kGreeting) {
    throw std::runtime_error("the program that listens on " + place + " is not meshci-probe");
  }
  return link;
}

// Returns rank 0's links. It no longer listens by then.
std::vector<Socket> await_all(const Launch& launch, const Deadline& deadline) {
  std::vector<std::size_t> others(launch.world_size - 1);
  std::iota(others.begin(), others.end(), 1);
  const std::string host = host_to_listen_on(launch.store_host, addresses_of(launch.store_host));
  auto joined = Rendezvous(launch.world_size, others, Socket::listen(host, launch.store_port)).gather(deadline);
  std::vector<Socket> links;
  links.reserve(joined.size());
  for (auto& [rank, link] : joined) links.push_back(std::move(link));
  return links;
}

}  // namespace

std::string host_to_listen_on(const std::string& host, const std::vector<std::string>& addresses) {
  const bool asks_for_loopback = host.starts_with("localhost") || is_loopback(host);
  if (asks_for_loopback || std::ranges::none_of(addresses, is_loopback)) return host;
  const auto is_ipv6 = [](const std::string& address) { return address.find(':') != std::string::npos; };
  return std::ranges::all_of(addresses, is_ipv6) ? "::" : "0.0.0.0";
}

TcpStore::TcpStore(const Launch& launch, Timeouts timeouts) : launch_(launch), timeouts_(timeouts) {
  if (launch.world_size == 1) return;
  if (launch.rank != 0) {
    const Socket& link = links_.emplace_back(join(launch, Deadline(timeouts.start)));
    const std::string of_rank_zero = receive_framed(link, Deadline(timeouts.start));
    // A rank that reached rank 0 over loopback is on its host, and so has its address.
    local_host_ = is_loopback(link.local_host()) ? of_rank_zero : link.local_host();
    return;
  }
  links_ = await_all(launch, Deadline(timeouts.start));
  const auto from_afar = std::ranges::find_if_not(links_, is_loopback, &Socket::local_host);
  local_host_ = (from_afar == links_.end() ? links_.front() : *from_afar).local_host();
  const Deadline deadline(timeouts.start);
  for (const Socket& link : links_) link.send(std::string(kGreeting) + framed(local_host_), deadline);
}

std::vector<std::string> TcpStore::gather(const std::string& value) const {
  const Deadline deadline(timeout());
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
  const Deadline deadline(timeout());
  if (rank() != 0) {
    while (values.size() < size()) values.push_back(receive_framed(links_.front(), deadline));
    return values;
  }
  std::string reply;
  for (const std::string& each : values) reply += framed(each);
  for (const Socket& link : links_) link.send(reply, deadline);
  return values;
}

std::map<std::size_t, Socket> TcpStore::link_to_each(const std::vector<std::size_t>& members) const {
  Socket listener = Socket::listen(local_host_, 0);
  const std::vector<std::string> hosts = exchange(local_host_);
  const auto ports = unpack<std::uint16_t>(exchange(pack(std::vector{listener.local_port()})));

  // Each member calls those below it.
  const Deadline deadline(timeout());
  const auto own = std::ranges::find(members, rank());
  std::map<std::size_t, Socket> links;
  for (const std::size_t peer : std::span(members.begin(), own)) {
    Socket link = Socket::connect(hosts[peer], ports[peer], rank_name(peer), deadline);
    link.send(hello_of(launch_), deadline);
    links.emplace(peer, std::move(link));
  }
  links.merge(Rendezvous(size(), {own + 1, members.end()}, std::move(listener)).gather(deadline));
  exchange("");  // No member may send to one that still listens.
  return links;
}

std::optional<std::string> TcpStore::lost_peer(const std::string& awaited) const {
  const auto link = std::ranges::find_if(links_, &Socket::hung_up);
  if (link == links_.end()) return std::nullopt;
  return link->closed(awaited).what();
}

}  // namespace meshci::probes
