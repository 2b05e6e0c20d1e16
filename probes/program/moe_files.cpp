#include "probes/program/tasks.h"
#include "probes/program/tensor_file.h"

namespace meshci::probes {

MoeCase read_moe_inputs(const std::string& path) {
  const TensorFile file(path);
  const auto slots = file.shape_of("router_indices", 2);
  const auto down = file.shape_of("down_proj", 3);
  MoeCase moe{.shape = {.tokens = slots[0], .width = down[2], .inner = down[1], .experts = down[0], .top_k = slots[1]}};
  const std::string source = "the shape of 'router_indices' or 'down_proj'";
  for (const MoeInput& input : inputs_of(moe.shape)) {
    file.require_shape(std::string(input.name), input.shape, source);
    moe.*input.values = file.floats(std::string(input.name));
  }
  moe.router_indices = file.indices("router_indices", moe.shape.experts);
  moe.output_grad.resize(moe.hidden.size());
  if (file.has("output_grad")) {
    file.require_shape("output_grad", {moe.shape.tokens, moe.shape.width}, source);
    moe.output_grad = file.floats("output_grad");
  }
  return moe;
}

MoeCandidate read_moe_candidate(const std::string& path, const MoeCase& moe, const std::string& inputs_path) {
  const TensorFile file(path);
  file.require_shape("output", {moe.shape.tokens, moe.shape.width}, inputs_path);
  MoeCandidate candidate{{.output = file.floats("output")}, file.locate("output").dtype};
  const auto inputs = inputs_of(moe.shape);
  for (std::size_t i = 0; i < kMoeInputs; ++i) {
    const std::string name = std::string(inputs[i].name) + "_grad";
    if (!file.has(name)) continue;
    file.require_shape(name, inputs[i].shape, inputs_path);
    candidate.result.grads[i] = file.floats(name);
  }
  return candidate;
}

}  // namespace meshci::probes
