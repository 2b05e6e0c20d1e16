#pragma once

namespace meshci::probes {

// Returns whether this machine has a GPU that is meant for CUDA, and CUDA_VISIBLE_DEVICES does not hide them all. It
// does not ask the driver, since a broken one reports none.
bool has_nvidia_gpu();

}  // namespace meshci::probes
