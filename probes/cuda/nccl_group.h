#pragma once

#include "probes/cuda/calls.h"
#include "probes/device/group.h"
#include "probes/ranks/tcp_store.h"

namespace meshci::probes {

// A blocking communicator, whose work is queued on one stream with all else.
class NcclGroup final : public Group {
 public:
  // Every rank of the store must make one at once, each for its own `members`.
  NcclGroup(const TcpStore& store, const Sizes& members, cudaStream_t stream, Watchdog& watchdog, GiveUp give_up);
  NcclGroup(const NcclGroup&) = delete;
  ~NcclGroup() override;

  void all_reduce(const Buffer& out, const Buffer& in) override;
  void all_gather(const Buffer& out, const Buffer& in) override;
  void reduce_scatter(const Buffer& out, const Buffer& in) override;
  void transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) override;

  // Returns a failure of the network, after which queued work never ends. The watchdog's thread calls it.
  std::optional<std::string> background_error() const;

 private:
  cudaStream_t stream_;
  Watchdog& watchdog_;
  GiveUp give_up_;
  ncclComm_t comm_ = nullptr;
};

}  // namespace meshci::probes
