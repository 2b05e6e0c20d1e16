#include "probes/device/mirror_group.h"

#include <algorithm>

namespace meshci::probes {

void MirrorGroup::all_reduce(const Buffer& out, const Buffer& in) {
  if (out.data() != in.data()) backend_.copy(out, in);
}

void MirrorGroup::all_gather(const Buffer& out, const Buffer& in) {
  for (std::size_t member = 0; member < size(); ++member) backend_.copy(out.part(member * in.rows, in.rows), in);
}

void MirrorGroup::reduce_scatter(const Buffer& out, const Buffer& in) {
  backend_.copy(out, in.part(rank() * out.rows, out.rows));
}

void MirrorGroup::transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) {
  const auto own = std::ranges::find(sends, rank(), &Transfer::peer);
  for (const Transfer& receive : receives) {
    if (own != sends.end() && own->buffer.bytes() == receive.buffer.bytes()) {
      backend_.copy(receive.buffer, own->buffer);
    } else {
      backend_.run(kernels::Fill{receive.buffer}, receive.buffer);
    }
  }
}

}  // namespace meshci::probes
