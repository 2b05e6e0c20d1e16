#include "probes/cuda/nccl_group.h"

#include <algorithm>

#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

ncclDataType_t nccl_type_of(const Buffer& buffer) {
  assert(buffer.dtype == DType::f32 || buffer.dtype == DType::bf16);
  return buffer.dtype == DType::f32 ? ncclFloat32 : ncclBfloat16;
}

}  // namespace

NcclGroup::NcclGroup(const TcpStore& store, const Sizes& members, cudaStream_t stream, Watchdog& watchdog,
                     GiveUp give_up)
    : Group(static_cast<std::size_t>(std::ranges::find(members, store.rank()) - members.begin()), members.size()),
      stream_(stream),
      watchdog_(watchdog),
      give_up_(std::move(give_up)) {
  // Making an id starts a listener, so only a group's first member makes one.
  std::vector<ncclUniqueId> made(rank() == 0 ? 1 : 0);
  if (rank() == 0) MESHCI_CALL_IN(watchdog_, nccl, ncclGetUniqueId, made.data());
  const ncclUniqueId id = unpack<ncclUniqueId>({store.exchange(pack(made))[members.front()]}).at(0);
  MESHCI_CALL_IN(watchdog_, nccl, ncclCommInitRank, &comm_, static_cast<int>(size()), id, static_cast<int>(rank()));
}

NcclGroup::~NcclGroup() {
  or_give_up(give_up_, [this] { MESHCI_CALL_IN(watchdog_, nccl, ncclCommDestroy, comm_); });
}

void NcclGroup::all_reduce(const Buffer& out, const Buffer& in) {
  MESHCI_CALL_IN(watchdog_, nccl, ncclAllReduce, in.data(), out.data(), in.count(), nccl_type_of(in), ncclSum, comm_,
                 stream_);
}

void NcclGroup::all_gather(const Buffer& out, const Buffer& in) {
  MESHCI_CALL_IN(watchdog_, nccl, ncclAllGather, in.data(), out.data(), in.count(), nccl_type_of(in), comm_, stream_);
}

void NcclGroup::reduce_scatter(const Buffer& out, const Buffer& in) {
  MESHCI_CALL_IN(watchdog_, nccl, ncclReduceScatter, in.data(), out.data(), out.count(), nccl_type_of(in), ncclSum,
                 comm_, stream_);
}

void NcclGroup::transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) {
  if (sends.empty() && receives.empty()) return;
  // As one group they make progress together. One by one, two ranks that both send first would wait for ever.
  MESHCI_CALL_IN(watchdog_, nccl, ncclGroupStart);
  for (const Transfer& t : sends) {
    MESHCI_CALL_IN(watchdog_, nccl, ncclSend, t.buffer.data(), t.buffer.bytes(), ncclChar, static_cast<int>(t.peer),
                   comm_, stream_);
  }
  for (const Transfer& t : receives) {
    MESHCI_CALL_IN(watchdog_, nccl, ncclRecv, t.buffer.data(), t.buffer.bytes(), ncclChar, static_cast<int>(t.peer),
                   comm_, stream_);
  }
  MESHCI_CALL_IN(watchdog_, nccl, ncclGroupEnd);
}

std::optional<std::string> NcclGroup::background_error() const {
  ncclResult_t state = ncclSuccess;
  if (auto error = error_of(libraries().nccl.ncclCommGetAsyncError(comm_, &state))) {
    return *error + " (in ncclCommGetAsyncError)";
  }
  return state == ncclInProgress ? std::nullopt : error_of(state);
}

}  // namespace meshci::probes
