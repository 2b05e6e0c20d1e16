// How ranks find each other before a back end has links of its own.
//
// Rank 0 listens until every rank has joined, and stops listening before it lets any of them go on. So a second probe
// in the same job can never join the first one's store. There is no thread: values move only when all ranks exchange.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "probes/launch.h"
#include "probes/socket.h"

namespace meshci::probes {

class TcpStore {
 public:
  // Returns once all ranks, of which there are at least two, have joined. Throws if one is late or lost.
  TcpStore(const Launch& launch, std::chrono::milliseconds timeout);

  // Every rank gives one value and gets all of them, in rank order.
  std::vector<std::string> exchange(const std::string& value) const;

  // The address of this machine on the network that joins the ranks.
  std::string local_host() const { return links_.front().local_host(); }

 private:
  Launch launch_;
  std::chrono::milliseconds timeout_;
  // Rank 0 has one to each other rank, in order. The others have one to rank 0.
  std::vector<Socket> links_;
};

}  // namespace meshci::probes
