#pragma once

#include <string>

#include "agent/environment/interpreter.h"
#include "agent/environment/packages.h"

namespace meshci::agent {

struct CudaVersions {
  std::string cuda;  // Each is empty if it is not known.
  std::string nccl;
};

// Returns the versions that this Python's PyTorch would load, or else the system's. For a job without Python, pass an
// empty interpreter and no packages.
CudaVersions cuda_versions(const Interpreter& python, const Packages& packages, const Variables& variables);

}  // namespace meshci::agent
