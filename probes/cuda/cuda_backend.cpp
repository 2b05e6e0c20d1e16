// One GPU, with all of its work on one stream. Memory is taken and freed in that stream's order, so a buffer may be
// dropped while work that uses it is still queued.
#include "probes/cuda/cuda_backend.h"

#include <cstdlib>
#include <set>

#include <climits>

#include "probes/checks/process.h"
#include "probes/cuda/launches.h"
#include "probes/cuda/nccl_group.h"

namespace meshci::probes {
namespace {

cudaDataType type_of(const Buffer& buffer) { return buffer.dtype == DType::f32 ? CUDA_R_32F : CUDA_R_16BF; }

cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

int narrow(std::size_t size) {
  assert(size <= INT_MAX);
  return static_cast<int>(size);
}

// NCCL refuses two ranks on one GPU unless it takes them to be on different hosts. They then talk through sockets.
void let_ranks_share_a_gpu(const TcpStore& store) {
  const auto unless_set = [](const char* name, const std::string& value) { setenv(name, value.c_str(), 0); };
  unless_set("NCCL_HOSTID", "meshci-rank-" + std::to_string(store.rank()));
  unless_set("NCCL_IB_DISABLE", "1");
  unless_set("NCCL_MNNVL_ENABLE", "0");
  if (is_loopback(store.local_host())) unless_set("NCCL_SOCKET_IFNAME", "lo");
}

// Unless it is meant, ranks share a GPU because their node has lost one, and a pass over sockets would hide that. A job
// that is started by hand on a single GPU has no link to hide.
bool may_share_gpus(std::size_t gpus_of_job) {
  const std::string setting = variable("MESHCI_PROBE_SHARE_GPUS");
  return setting.empty() ? gpus_of_job == 1 : setting == "1";
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(const TcpStore& store, const GiveUp& give_up)
      : Backend(store),
        give_up_(give_up),
        watchdog_([&store] { return store.timeout(); },
                  [this](const std::string& awaited) { return known_failure(awaited); }, give_up) {
    traits_.libraries = watchdog_.watch("CUDA's libraries to load", [] { return libraries().versions; });
    open_device();
    MESHCI_CALL(watchdog_, cudaStreamCreateWithFlags, &stream_, cudaStreamNonBlocking);
    MESHCI_CALL_IN(watchdog_, blas, cublasCreate, &blas_);
    MESHCI_CALL_IN(watchdog_, blas, cublasSetStream, blas_, stream_);
    // The tolerances count on sums in fp32.
    MESHCI_CALL_IN(watchdog_, blas, cublasSetMathMode, blas_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    watch_peers_ = true;
  }

  ~CudaBackend() override {
    // The verdict has been shared, so a peer that is gone has merely finished.
    watch_peers_ = false;
    or_give_up(give_up_, [this] {
      synchronize();
      close_groups();
      MESHCI_CALL_IN(watchdog_, blas, cublasDestroy, blas_);
      MESHCI_CALL(watchdog_, cudaStreamDestroy, stream_);
    });
  }

  const DeviceTraits& traits() const override { return traits_; }

  DeviceMemory memory() override {
    synchronize();
    std::uint64_t most_reserved = 0;
    MESHCI_CALL(watchdog_, cudaMemPoolGetAttribute, pool_, cudaMemPoolAttrReservedMemHigh, &most_reserved);
    MESHCI_CALL(watchdog_, cudaMemPoolTrimTo, pool_, 0);
    DeviceMemory memory{.most_reserved = most_reserved};
    MESHCI_CALL(watchdog_, cudaMemGetInfo, &memory.free, &memory.total);
    return memory;
  }

  void synchronize() override { MESHCI_CALL(watchdog_, cudaStreamSynchronize, stream_); }

  // CUDA may read even pageable memory after the call has returned, and the caller is about to free it.
  void from_host(const Buffer& out, const void* in) override {
    MESHCI_CALL(watchdog_, cudaMemcpyAsync, out.data(), in, out.bytes(), cudaMemcpyHostToDevice, stream_);
    synchronize();
  }

  void to_host(void* out, const Buffer& in) override {
    MESHCI_CALL(watchdog_, cudaMemcpyAsync, out, in.data(), in.bytes(), cudaMemcpyDeviceToHost, stream_);
    synchronize();
  }

  void copy(const Buffer& out, const Buffer& in) override {
    MESHCI_CALL(watchdog_, cudaMemcpyAsync, out.data(), in.data(), out.bytes(), cudaMemcpyDeviceToDevice, stream_);
  }

  void run(const Kernel& kernel, const Buffer& over) override {
    if (over.rows > 0) MESHCI_CALL(watchdog_, launch_rows, stream_, kernel, over.rows, over.columns);
  }

  // cuBLAS reads a row-major matrix as its transpose, so it is asked for transpose(right) * transpose(left).
  void multiply(const Product& p) override {
    const float alpha = 1;
    const float beta = p.accumulate ? 1 : 0;
    const auto stride = [&](const Buffer& stack) { return static_cast<long long>(stack.count() / p.batches); };
    MESHCI_CALL_IN(watchdog_, blas, cublasGemmStridedBatchedEx, blas_, operation(p.transpose_right),
                   operation(p.transpose_left), narrow(p.out.columns), narrow(p.rows()), narrow(p.depth()), &alpha,  //
                   p.right.data(), type_of(p.right), narrow(p.right.columns), stride(p.right),                       //
                   p.left.data(), type_of(p.left), narrow(p.left.columns), stride(p.left),                           //
                   &beta, p.out.data(), type_of(p.out), narrow(p.out.columns), stride(p.out),                        //
                   narrow(p.batches), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }

  void kl_sums(const Buffer& out, const Buffer& reference, const Buffer& candidate) override {
    MESHCI_CALL(watchdog_, launch_kl, stream_, out, reference, candidate);
  }

 private:
  void open_device() {
    int devices = 0;
    const auto error = error_of(watchdog_.watch("cudaGetDeviceCount", [&] { return cudaGetDeviceCount(&devices); }));
    if (error || devices == 0) throw std::runtime_error("no CUDA device: " + error.value_or("the driver reports none"));
    const int device = narrow(store().local_rank()) % devices;
    cudaDeviceProp properties{};
    MESHCI_CALL(watchdog_, cudaGetDeviceProperties, &properties, device);
    total_bytes_ = properties.totalGlobalMem;
    traits_.model = properties.name;
    traits_.processors = static_cast<std::size_t>(properties.multiProcessorCount);
    find_sharers({properties.uuid.bytes, sizeof properties.uuid.bytes}, devices);

    MESHCI_CALL(watchdog_, cudaSetDevice, device);
    MESHCI_CALL(watchdog_, cudaDeviceGetDefaultMemPool, &pool_, device);
    // Otherwise the pool hands its memory back at every synchronisation.
    std::uint64_t keep = UINT64_MAX;
    MESHCI_CALL(watchdog_, cudaMemPoolSetAttribute, pool_, cudaMemPoolAttrReleaseThreshold, &keep);
  }

  // Counting local ranks would not do: a launcher may show each rank only its own GPU.
  void find_sharers(const std::string& uuid, int devices) {
    const std::vector<std::string> uuids = store().exchange(uuid);
    const std::multiset<std::string> users(uuids.begin(), uuids.end());
    traits_.sharers = users.count(uuid);
    std::string with_this_gpu;
    for (std::size_t rank = 0; rank < uuids.size(); ++rank) {
      if (users.count(uuids[rank]) > 1) traits_.ranks_sharing_a_gpu.push_back(rank);
      if (uuids[rank] == uuid) with_this_gpu += (with_this_gpu.empty() ? "" : ", ") + std::to_string(rank);
    }
    if (traits_.ranks_sharing_a_gpu.empty()) return;
    if (may_share_gpus(std::set(users.begin(), users.end()).size())) return let_ranks_share_a_gpu(store());
    // Only the ranks at fault give the cause, so that triage names their host. The rest see them go.
    if (traits_.sharers > 1) {
      // This begins as NCCL's message does, so that one triage rule reads both.
      throw std::runtime_error("Duplicate GPU detected: ranks " + with_this_gpu + " would share one, since rank " +
                               std::to_string(rank()) + " sees only " + std::to_string(devices) +
                               "; if their node has lost none, MESHCI_PROBE_SHARE_GPUS=1 allows that");
    }
  }

  void* acquire(std::size_t bytes) override {
    if (bytes > total_bytes_) return nullptr;
    void* memory = nullptr;
    const cudaError_t status = watchdog_.watch("cudaMallocAsync", [&] {
      const cudaError_t result = cudaMallocAsync(&memory, bytes, stream_);
      // cudaGetLastError clears the error, which has done no harm.
      return result == cudaErrorMemoryAllocation ? cudaGetLastError() : result;
    });
    if (status == cudaErrorMemoryAllocation) return nullptr;
    check("cudaMallocAsync", status);
    return memory;
  }

  void release(void* memory, std::size_t /*bytes*/) noexcept override {
    // After a fault every call fails. Only the first error is reported, and its exception is already in flight.
    const bool is_unwinding = std::uncaught_exceptions() > 0;
    const cudaError_t status = watchdog_.watch("cudaFreeAsync", [&] { return cudaFreeAsync(memory, stream_); });
    if (!is_unwinding) or_give_up(give_up_, [&] { check("cudaFreeAsync", status); });
  }

  std::unique_ptr<Group> connect(const Sizes& members) override {
    auto group = std::make_unique<NcclGroup>(store(), members, stream_, watchdog_, give_up_);
    groups_.push_back(group.get());
    return group;
  }

  // Over NVLink and shared memory NCCL cannot tell a dead peer from a slow one, but the store's sockets can.
  std::optional<std::string> known_failure(const std::string& awaited) const {
    if (!watch_peers_) return std::nullopt;
    if (auto lost = store().lost_peer(awaited)) return lost;
    for (const NcclGroup* group : groups_) {
      if (auto error = group->background_error()) return error;
    }
    return std::nullopt;
  }

  GiveUp give_up_;
  bool watch_peers_ = false;
  std::vector<const NcclGroup*> groups_;
  Watchdog watchdog_;

  DeviceTraits traits_{.backend = "cuda", .is_gpu = true};
  std::size_t total_bytes_ = 0;
  cudaMemPool_t pool_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cublasHandle_t blas_ = nullptr;
};

}  // namespace

std::unique_ptr<Backend> open_cuda_backend(const TcpStore& store, const GiveUp& give_up) {
  return std::make_unique<CudaBackend>(store, give_up);
}

}  // namespace meshci::probes
