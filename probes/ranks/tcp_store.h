// How ranks find each other, and how they compare notes without trusting the links that are under test.
//
// Rank 0 listens until every rank has joined, and stops listening before it lets any of them go on. So a second probe
// in the same job can never join the first one's store. There is no thread: values move only when all ranks call.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "probes/ranks/launch.h"
#include "probes/ranks/socket.h"

namespace meshci::probes {

struct Timeouts {
  // The limit on each wait for another rank or the device.
  std::chrono::milliseconds wait;
  // The same while ranks join, load libraries and connect, which a busy file system can make far slower.
  std::chrono::milliseconds start = wait;
};

// Returns where rank 0 listens, given MASTER_ADDR and what that resolves to on rank 0's host. Debian and Ubuntu resolve
// a host's own name to 127.0.1.1, while other hosts know it by an address that only they can tell. So for such a name
// it listens on every address.
std::string host_to_listen_on(const std::string& host, const std::vector<std::string>& addresses);

class TcpStore {
 public:
  // Returns once all ranks have joined, and throws if one is late or lost. A lone rank opens no socket.
  TcpStore(const Launch& launch, Timeouts timeouts);

  std::size_t rank() const { return launch_.rank; }
  std::size_t size() const { return launch_.world_size; }
  std::size_t local_rank() const { return launch_.local_rank; }
  const Timeouts& timeouts() const { return timeouts_; }
  // The limit on a wait that begins now, here and in the back ends.
  std::chrono::milliseconds timeout() const { return is_starting_ ? timeouts_.start : timeouts_.wait; }

  // Returns work(), whose waits have the limit for starting. If it throws, the process is about to end.
  template <typename Work>
  auto starting(Work work) const {
    const bool was_starting = std::exchange(is_starting_, true);
    auto result = work();
    is_starting_ = was_starting;
    return result;
  }

  // Every rank gives one value. Rank 0 gets all of them, in rank order, and the others none.
  std::vector<std::string> gather(const std::string& value) const;
  // This is `gather`, except that every rank gets the values. So no rank returns before all have called.
  std::vector<std::string> exchange(const std::string& value) const;

  // Returns a connection to each other rank of `members`. Every rank must call it at once, each for its own group.
  std::map<std::size_t, Socket> link_to_each(const std::vector<std::size_t>& members) const;

  // Returns the error to report if a peer's process has ended. Any thread may call it.
  std::optional<std::string> lost_peer(const std::string& awaited) const;

  // Returns this machine's address on the network that joins the ranks, or "" for a lone rank.
  const std::string& local_host() const { return local_host_; }

 private:
  Launch launch_;
  Timeouts timeouts_;
  mutable bool is_starting_ = false;
  std::string local_host_;
  // Rank 0 has one to each other rank, in order. The others have one to rank 0.
  std::vector<Socket> links_;
};

}  // namespace meshci::probes
