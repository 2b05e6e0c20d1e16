#include "probes/device/backend.h"

#include "probes/device/mirror_group.h"

namespace meshci::probes {

Buffer Backend::allocate(DType dtype, std::size_t rows, std::size_t columns) {
  Buffer buffer{dtype, rows, columns};
  const std::size_t bytes = buffer.bytes();
  if (bytes == 0) return buffer;
  const bool allowed = memory_tracker_.take(bytes);
  void* const memory = allowed ? acquire(bytes) : nullptr;
  if (memory == nullptr) {
    if (allowed) memory_tracker_.give_back(bytes);
    // This is worded as PyTorch and the C library word it, so that one triage rule reads both.
    throw OutOfMemory((traits().is_gpu ? "CUDA out of memory" : "Cannot allocate memory") +
                      (". Tried to allocate " + size_text(bytes)) + " with " +
                      size_text(memory_tracker_.usage().last.held) + " in use");
  }
  buffer.memory = {memory, [this, bytes](void* held) {
                     release(held, bytes);
                     memory_tracker_.give_back(bytes);
                   }};
  return buffer;
}

Buffer Backend::borrow(DType dtype, std::size_t rows, std::size_t columns, void* in) {
  Buffer buffer = allocate(dtype, rows, columns);
  from_host(buffer, in);
  return buffer;
}

Group& Backend::group(const Sizes& colours) {
  std::map<std::size_t, std::size_t> leader_of_colour;
  Sizes leaders;
  for (const std::size_t colour : colours) {
    leaders.push_back(leader_of_colour.try_emplace(colour, leaders.size()).first->second);
  }
  std::unique_ptr<Group>& group = groups_[leaders];
  if (group) return *group;
  // A world of one rank still connects, so that a single GPU shows whether NCCL works.
  const bool all_alone = colours.size() > 1 && leader_of_colour.size() == colours.size();
  group = all_alone ? std::make_unique<MirrorGroup>(*this, 0, 1)
                    : store_.starting([&] { return connect(members_like(rank(), colours)); });
  return *group;
}

Sizes members_like(std::size_t rank, const Sizes& colours) {
  Sizes members;
  for (std::size_t other = 0; other < colours.size(); ++other) {
    if (colours[other] == colours[rank]) members.push_back(other);
  }
  return members;
}

}  // namespace meshci::probes
