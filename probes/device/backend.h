// The interface between a probe and a machine: memory, kernels, products and links. It knows nothing of any one probe.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "probes/device/buffer.h"
#include "probes/device/group.h"
#include "probes/device/kernels.h"
#include "probes/device/kl_sums.h"
#include "probes/device/memory_tracker.h"
#include "probes/ranks/tcp_store.h"

namespace meshci::probes {

// out = left * right, summed in fp32. Each buffer is a stack of `batches` matrices, none of them empty. The operands
// have one dtype, and `out` has that or f32.
struct Product {
  Buffer out, left, right;
  bool transpose_left = false;
  bool transpose_right = false;
  std::size_t batches = 1;
  bool accumulate = false;  // Adds to `out`.

  std::size_t rows() const { return out.rows / batches; }
  std::size_t depth() const { return transpose_left ? left.rows / batches : left.columns; }
};

struct DeviceMemory {
  std::size_t total = 0;
  std::size_t free = 0;
  // The most that this process has held for buffers, by the system's count, which includes what the allocator wasted.
  std::size_t most_reserved = 0;
};

// What the probes must know about a device, so as to size their work for it.
struct DeviceTraits {
  std::string_view backend;
  std::string model;
  std::string libraries;       // Those that were loaded as it started, with their versions.
  std::size_t sharers = 1;     // The ranks of this job that use it.
  std::size_t threads = 1;     // How many threads may call `borrow`, `kl_sums`, `to_host` and `allocate` at once.
  std::size_t processors = 1;  // A GPU's multiprocessors.
  bool is_gpu = false;
  // The ranks of the whole job that share their GPU with another.
  Sizes ranks_sharing_a_gpu;
};

// One rank's device and its links. Work may be queued: it runs in order, and its errors may surface in a later call.
// A back end outlives its buffers, and the store outlives it.
class Backend {
 public:
  explicit Backend(const TcpStore& store) : store_(store) {}
  virtual ~Backend() = default;

  const TcpStore& store() const { return store_; }
  std::size_t rank() const { return store_.rank(); }
  std::size_t world_size() const { return store_.size(); }
  MemoryTracker& memory_tracker() { return memory_tracker_; }

  // Its contents are undefined. Throws OutOfMemory.
  Buffer allocate(DType dtype, std::size_t rows, std::size_t columns);
  Buffer allocate_like(const Buffer& other) { return allocate(other.dtype, other.rows, other.columns); }

  // Returns the group of ranks with this rank's entry in `colours`. Every rank must call it, with the same list.
  Group& group(const Sizes& colours);
  Group& world() { return group(Sizes(world_size(), 0)); }

  virtual const DeviceTraits& traits() const = 0;
  virtual DeviceMemory memory() = 0;
  // Waits for all queued work.
  virtual void synchronize() = 0;

  // These three copy the whole of a buffer, which must not be empty. Host memory is free again once they return.
  virtual void from_host(const Buffer& out, const void* in) = 0;
  virtual void to_host(void* out, const Buffer& in) = 0;
  virtual void copy(const Buffer& out, const Buffer& in) = 0;
  // Wraps host memory, which must not change while the buffer is in use. It is copied only if it must be.
  virtual Buffer borrow(DType dtype, std::size_t rows, std::size_t columns, void* in);

  // Calls the kernel for each row of `over`, whose width says how much work a row is.
  virtual void run(const Kernel& kernel, const Buffer& over) = 0;
  virtual void multiply(const Product& product) = 0;
  // Writes one KlSums for each row. The logits are whole buffers, never parts, of f32, bf16 or f16.
  virtual void kl_sums(const Buffer& out, const Buffer& reference, const Buffer& candidate) = 0;

 protected:
  // Returns null if there is no room.
  virtual void* acquire(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;
  // Every rank calls it at once. `members` lists this rank's group, in rising order.
  virtual std::unique_ptr<Group> connect(const Sizes& members) = 0;

  // A back end's destructor calls this, since a group may need its back end to close. Every rank closes in one order.
  void close_groups() { groups_.clear(); }

 private:
  const TcpStore& store_;
  MemoryTracker memory_tracker_;
  // The key has the lowest member of each rank's group.
  std::map<Sizes, std::unique_ptr<Group>> groups_;
};

// Returns the ranks whose colour is that of `rank`.
Sizes members_like(std::size_t rank, const Sizes& colours);

}  // namespace meshci::probes
