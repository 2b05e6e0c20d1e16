#pragma once

#include <cstddef>
#include <span>

#include "probes/device/buffer.h"

namespace meshci::probes {

struct Transfer {
  std::size_t peer;  // The peer's index in the group. It may be this rank.
  Buffer buffer;     // It is never empty.
};

// Ranks that are joined by a back end's links. Every member makes the same calls in the same order, on buffers that
// are not empty. A call throws, or ends the process, if a peer is lost or late.
class Group {
 public:
  Group(std::size_t rank, std::size_t size) : rank_(rank), size_(size) {}
  virtual ~Group() = default;

  std::size_t rank() const { return rank_; }
  std::size_t size() const { return size_; }

  // Sums over the members. `out` may be `in`.
  virtual void all_reduce(const Buffer& out, const Buffer& in) = 0;
  // `out` is every member's `in`, in order.
  virtual void all_gather(const Buffer& out, const Buffer& in) = 0;
  // `out` is this member's share of the sum.
  virtual void reduce_scatter(const Buffer& out, const Buffer& in) = 0;
  // Makes at most one transfer each way with each peer. Only the members that take part need call it.
  virtual void transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) = 0;

 private:
  std::size_t rank_;
  std::size_t size_;
};

}  // namespace meshci::probes
