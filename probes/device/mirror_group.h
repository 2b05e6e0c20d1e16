#pragma once

#include "probes/device/backend.h"

namespace meshci::probes {

// A group with no links, whose other members are taken to send what this rank sends itself. For a group of one that is
// exact. For a larger one the values are wrong but the sizes right, which is all that a measure of memory needs.
class MirrorGroup final : public Group {
 public:
  MirrorGroup(Backend& backend, std::size_t rank, std::size_t size) : Group(rank, size), backend_(backend) {}

  void all_reduce(const Buffer& out, const Buffer& in) override;
  void all_gather(const Buffer& out, const Buffer& in) override;
  void reduce_scatter(const Buffer& out, const Buffer& in) override;
  void transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) override;

 private:
  Backend& backend_;
};

}  // namespace meshci::probes
