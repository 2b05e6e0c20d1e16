#pragma once

#include <string>
#include <vector>

namespace meshci::platform {

// The GPUs that this process may use, as entries for CUDA_VISIBLE_DEVICES: those that the variable already names, or
// else all that nvidia-smi lists. Empty if nvidia-smi is missing, fails or hangs.
std::vector<std::string> visible_gpus();

}  // namespace meshci::platform
