#pragma once

// The train probe: a small mixture-of-experts transformer on a mesh, whose losses must match one rank's.

#include <functional>
#include <string>

#include "probes/checks/report.h"
#include "probes/model/mesh.h"
#include "probes/model/transformer.h"

namespace meshci::probes {

enum class TrainFault { none, stall, oom, crash, nan, unweighted_down_bias };

struct TrainInjection {
  TrainFault fault = TrainFault::none;
  std::size_t rank = 0;  // It must be a rank of the mesh.
  std::size_t step = 0;
};

struct GradientCheck {
  double error = 0;  // The largest over the weights, relative to the slope that a gradient of that size gives.
  double tolerance = 0;
};

// What rank 0 checks alone after the steps. It is the same for every mesh.
struct ModelCheck {
  double guard_err = 0;
  GradientCheck gradients;
};

ModelCheck check_model(Backend& backend, DType dtype);

struct TrainOptions {
  Mesh mesh;
  std::size_t steps = 30;
  DType dtype = DType::f32;
  bool recompute = false;
  TrainInjection inject;
  // A caller that trains on many meshes can remember the answer.
  std::function<ModelCheck(Backend&, DType)> model_check = check_model;
};

// Rank 0 calls `print` with one of Automodel's step lines after each step.
Report probe_train(Backend& backend, const TrainOptions& options, const std::function<void(const std::string&)>& print);

// finite_differences.cpp: Checks the backward pass against the forward pass alone. A mesh and one rank share their
// backward pass, so comparing those two could not show a wrong one.

// Moves each weight matrix in turn, on this rank alone. `method` must be in fp32.
GradientCheck check_gradients(Backend& backend, const ModelSizes& sizes, const Method& method);

}  // namespace meshci::probes
