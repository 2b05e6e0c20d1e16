#pragma once

#include <algorithm>

#include "probes/device/backend.h"

namespace meshci::probes {

// A group with no links, whose other members are taken to send what this rank sends itself. For a group of one that is
// exact. For a larger one the values are wrong but the sizes right, which is all that a measure of memory needs.
class MirrorGroup final : public Group {
 public:
  MirrorGroup(Backend& backend, std::size_t rank, std::size_t size) : Group(rank, size), backend_(backend) {}

  void all_reduce(const Buffer& out, const Buffer& in) override {
    if (out.data() != in.data()) backend_.copy(out, in);
  }

  void all_gather(const Buffer& out, const Buffer& in) override {
    for (std::size_t member = 0; member < size(); ++member) backend_.copy(out.part(member * in.rows, in.rows), in);
  }

  void reduce_scatter(const Buffer& out, const Buffer& in) override {
    backend_.copy(out, in.part(rank() * out.rows, out.rows));
  }

  void transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) override {
    const auto own = std::ranges::find(sends, rank(), &Transfer::peer);
    for (const Transfer& receive : receives) {
      if (own != sends.end() && own->buffer.bytes() == receive.buffer.bytes()) {
        backend_.copy(receive.buffer, own->buffer);
      } else {
        backend_.run(kernels::Fill{receive.buffer}, receive.buffer);
      }
    }
  }

 private:
  Backend& backend_;
};

}  // namespace meshci::probes
