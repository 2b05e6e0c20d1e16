// Between real processes, over TCP. As NCCL does over NVLink, it waits for ever for a peer that is gone.
#include <nccl.h>

#include <cstdlib>
#include <set>

#include "probes/cpu/parts.h"
#include "tests/probes/simulated_gpu/device.h"

using namespace meshci::probes;
using namespace meshci::simulated;

struct ncclComm {                // NOLINT(readability-identifier-naming)
  std::unique_ptr<Group> group;  // Null for a lone rank.
};

namespace {

constexpr const char* kHost = "127.0.0.1";

struct Pending {
  ncclComm_t comm = nullptr;
  std::vector<Transfer> sends, receives;
};

std::optional<Pending> open_group;
// Holds the id's port until rank 0 listens on it.
std::optional<Socket> reserved;
const char* last_detail = "";

Buffer buffer_of(const void* data, std::size_t count, ncclDataType_t type) {
  const DType dtype = type == ncclFloat32 ? DType::f32 : DType::bf16;
  // Every dtype that is sent as bytes has an even size.
  return {dtype, type == ncclChar ? count / 2 : count, 1, {std::shared_ptr<void>(), const_cast<void*>(data)}};
}

template <typename Work>
ncclResult_t perform(const char* function, bool is_valid, Work work) {
  if (is_told_to_fail(function)) return ncclSystemError;
  if (!is_valid) return ncclInvalidArgument;
  try {
    work();
  } catch (const std::exception&) {
    hang();
  }
  return ncclSuccess;
}

ncclResult_t collective(const char* function, void (Group::*call)(const Buffer&, const Buffer&), const Buffer& out,
                        const Buffer& in, ncclComm_t comm, cudaStream_t stream) {
  const bool is_valid =
      stream != nullptr && is_on_device(out.data(), out.bytes()) && is_on_device(in.data(), in.bytes());
  return perform(function, is_valid, [&] {
    if (comm->group) return ((*comm->group).*call)(out, in);
    std::memmove(out.data(), in.data(), in.bytes());
  });
}

std::size_t size_of(ncclComm_t comm) { return comm->group ? comm->group->size() : 1; }

ncclResult_t queue(const char* function, std::vector<Transfer> Pending::* list, const Buffer& buffer, int peer,
                   ncclComm_t comm) {
  const bool is_valid = open_group && std::cmp_less(peer, size_of(comm)) && is_on_device(buffer.data(), buffer.bytes());
  return perform(function, is_valid, [&] {
    open_group->comm = comm;
    ((*open_group).*list).push_back({static_cast<std::size_t>(peer), buffer});
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclSystemError ? "unhandled system error" : "invalid usage";
}
const char* ncclGetLastError(ncclComm_t /*comm*/) { return last_detail; }
ncclResult_t ncclGetVersion(int* version) { return *version = 21304, ncclSuccess; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return perform(__func__, true, [&] {
    reserved = Socket::listen("127.0.0.2", 0);
    *id = {};
    std::to_string(reserved->local_port()).copy(id->internal, sizeof id->internal - 1);
  });
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  *comm = new ncclComm;
  bool has_duplicate = false;
  const ncclResult_t result = perform(__func__, rank < ranks, [&] {
    if (ranks == 1) return;
    const auto port = static_cast<std::uint16_t>(std::strtol(id.internal, nullptr, 10));
    const TcpStore store({static_cast<std::size_t>(rank), static_cast<std::size_t>(ranks), kHost, port},
                         {std::chrono::hours(1)});
    const char* const host = std::getenv("NCCL_HOSTID");
    const auto places = store.exchange(std::to_string(current_device()) + " " + (host ? host : ""));
    has_duplicate = std::set(places.begin(), places.end()).size() < places.size();
    Sizes members;
    while (members.size() < store.size()) members.push_back(members.size());
    (*comm)->group = connect_over_tcp(store, members);
  });
  if (has_duplicate) last_detail = "Duplicate GPU detected";
  return has_duplicate ? ncclInvalidUsage : result;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  return perform(__func__, true, [&] { delete comm; });
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*comm*/, ncclResult_t* error) {
  *error = is_told_to_fail(__func__) ? ncclSystemError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* in, void* out, std::size_t count, ncclDataType_t type, ncclRedOp_t /*sum*/,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective(__func__, &Group::all_reduce, buffer_of(out, count, type), buffer_of(in, count, type), comm,
                    stream);
}

ncclResult_t ncclAllGather(const void* in, void* out, std::size_t sendcount, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  return collective(__func__, &Group::all_gather, buffer_of(out, sendcount * size_of(comm), type),
                    buffer_of(in, sendcount, type), comm, stream);
}

ncclResult_t ncclReduceScatter(const void* in, void* out, std::size_t recvcount, ncclDataType_t type,
                               ncclRedOp_t /*sum*/, ncclComm_t comm, cudaStream_t stream) {
  return collective(__func__, &Group::reduce_scatter, buffer_of(out, recvcount, type),
                    buffer_of(in, recvcount * size_of(comm), type), comm, stream);
}

ncclResult_t ncclGroupStart() {
  return perform(__func__, !open_group, [] { open_group.emplace(); });
}

ncclResult_t ncclSend(const void* data, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t /*stream*/) {
  return queue(__func__, &Pending::sends, buffer_of(data, count, type), peer, comm);
}

ncclResult_t ncclRecv(void* data, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t /*stream*/) {
  return queue(__func__, &Pending::receives, buffer_of(data, count, type), peer, comm);
}

ncclResult_t ncclGroupEnd() {
  return perform(__func__, open_group.has_value(), [] {
    const auto [comm, sends, receives] = *std::exchange(open_group, std::nullopt);
    if (comm->group) return comm->group->transfer(sends, receives);
    std::memcpy(receives.at(0).buffer.data(), sends.at(0).buffer.data(), sends.at(0).buffer.bytes());
  });
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
