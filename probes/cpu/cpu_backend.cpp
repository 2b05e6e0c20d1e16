#include "probes/cpu/cpu_backend.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "probes/cpu/parts.h"
#include "probes/device/mirror_group.h"
#include "probes/device/threads.h"
#include "probes/model/routing.h"

namespace meshci::probes {
namespace {

// Fewer elements than this are not worth a thread.
constexpr std::size_t kElementsATask = 1 << 16;
// Allocations of this size come straight from mmap, which can refuse them, and which takes them back at once.
constexpr std::size_t kMappedBytes = 1 << 20;

struct OneLane {
  static constexpr std::size_t first() { return 0; }
  static constexpr std::size_t step() { return 1; }
  static float sum(float value) { return value; }
  static float max(float value) { return value; }
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const TcpStore& store) : Backend(store), traits_{.backend = "cpu", .model = cpu_model()} {
    const std::string host = host_identity();
    traits_.sharers = static_cast<std::size_t>(std::ranges::count(store.exchange(host), host));
    traits_.threads = usable_threads(traits_.sharers);
  }
  ~CpuBackend() override { close_groups(); }

  const DeviceTraits& traits() const override { return traits_; }
  DeviceMemory memory() override { return host_memory(); }
  void synchronize() override {}

  void from_host(const Buffer& out, const void* in) override { std::memcpy(out.data(), in, out.bytes()); }
  void to_host(void* out, const Buffer& in) override { std::memcpy(out, in.data(), in.bytes()); }
  void copy(const Buffer& out, const Buffer& in) override { from_host(out, in.data()); }
  Buffer borrow(DType dtype, std::size_t rows, std::size_t columns, void* in) override {
    return {dtype, rows, columns, {std::shared_ptr<void>(), in}};
  }

  void run(const Kernel& kernel, const Buffer& over) override {
    const std::size_t rows_a_task = std::max<std::size_t>(1, kElementsATask / over.columns);
    const auto task = [&](std::size_t number, std::size_t /*thread*/) {
      const std::size_t first = number * rows_a_task;
      const std::size_t end = std::min(first + rows_a_task, over.rows);
      // The kernel is passed by value. Otherwise the compiler must assume that each store changes its fields, and
      // cannot vectorise.
      std::visit(
          [=](auto body) {
            for (std::size_t row = first; row < end; ++row) body(row, OneLane{});
          },
          kernel);
    };
    run_tasks(parts_needed(over.rows, rows_a_task), traits_.threads, task);
  }

  void multiply(const Product& product) override { multiply_on_cpu(product, traits_.threads); }

  void kl_sums(const Buffer& out, const Buffer& reference, const Buffer& candidate) override {
    for (std::size_t row = 0; row < out.rows; ++row) {
      const KlSums sums = kl_row(reference.part(row, 1), candidate.part(row, 1), vectors_);
      from_host(out.part(row, 1), &sums);
    }
  }

 private:
  void* acquire(std::size_t bytes) override {
    if (bytes < kMappedBytes) return std::malloc(bytes);
    void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, bytes, MADV_HUGEPAGE);  // This is only for speed, so a failure is ignored.
    return memory;
  }

  void release(void* memory, std::size_t bytes) noexcept override {
    if (bytes < kMappedBytes) return std::free(memory);
    munmap(memory, bytes);
  }

  std::unique_ptr<Group> connect(const Sizes& members) override {
    if (world_size() == 1) return std::make_unique<MirrorGroup>(*this, 0, 1);
    return connect_over_tcp(store(), members);
  }

  DeviceTraits traits_;
  Vectors vectors_ = supported_vectors().back();
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const TcpStore& store) { return std::make_unique<CpuBackend>(store); }

}  // namespace meshci::probes
