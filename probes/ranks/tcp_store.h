// How ranks find each other, and how they compare notes without trusting the links that are under test.
//
// Rank 0 listens until every rank has joined, and stops listening before it lets any of them go on. So a second probe
// in the same job can never join the first one's store. There is no thread: values move only when all ranks call.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "probes/ranks/launch.h"
#include "probes/ranks/socket.h"

namespace meshci::probes {

class TcpStore {
 public:
  // Returns once all ranks have joined, and throws if one is late or lost. A lone rank opens no socket.
  TcpStore(const Launch& launch, std::chrono::milliseconds timeout);

  std::size_t rank() const { return launch_.rank; }
  std::size_t size() const { return launch_.world_size; }
  std::size_t local_rank() const { return launch_.local_rank; }
  // The limit on each wait, here and in the back ends.
  std::chrono::milliseconds timeout() const { return timeout_; }

  // Every rank gives one value. Rank 0 gets all of them, in rank order, and the others none.
  std::vector<std::string> gather(const std::string& value) const;
  // This is `gather`, except that every rank gets the values. So no rank returns before all have called.
  std::vector<std::string> exchange(const std::string& value) const;

  // Returns the error to report if a peer's process has ended. Any thread may call it.
  std::optional<std::string> lost_peer(const std::string& awaited) const;

  // Returns this machine's address on the network that joins the ranks. There must be at least two ranks.
  std::string local_host() const { return links_.front().local_host(); }

 private:
  Launch launch_;
  std::chrono::milliseconds timeout_;
  // Rank 0 has one to each other rank, in order. The others have one to rank 0.
  std::vector<Socket> links_;
};

}  // namespace meshci::probes
