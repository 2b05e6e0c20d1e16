#include "probes/checks/ep_parity.h"

#include <algorithm>

#include "probes/checks/moe_case.h"
#include "probes/checks/safetensors.h"
#include "probes/checks/verdict.h"

namespace meshci::probes {
namespace {

// These count how often a value is rounded to the dtype on its way to the output, and on to a gradient.
constexpr std::size_t kForwardStores = 6;
constexpr std::size_t kBackwardStores = 16;

double largest_in(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

struct GradError {
  double error = 0;
  std::string_view input;
};

// Each gradient has a scale of its own, so its error is relative to its largest value.
template <typename T>
GradError worst_grad(const MoeCase& moe, const MoeResult<T>& got, const MoeResult<double>& want,
                     const MoeResult<float>& wanted_of) {
  GradError worst;
  for (std::size_t i = 0; i < kMoeInputs; ++i) {
    if (wanted_of.grads[i].empty()) continue;
    const double gap = max_error<T>(got.grads[i], want.grads[i]);
    const double error = gap == 0 ? 0 : gap / largest_in(want.grads[i]);
    if (worst.input.empty() || (!std::isnan(worst.error) && !(error <= worst.error))) {
      worst = {error, inputs_of(moe.shape)[i].name};
    }
  }
  return worst;
}

std::size_t rows_of_busiest_expert(const MoeCase& moe) {
  const SendPlan plan = plan_send(moe.router_indices, split({0, moe.shape.experts}, 1));
  return static_cast<std::size_t>(std::ranges::max(plan.rows_per_expert));
}

// An output passes through three sums: the two products and the combine.
std::size_t forward_terms(const MoeShape& shape) { return shape.width + shape.inner + shape.top_k; }

double output_tolerance(const MoeShape& shape, DType dtype, double bound) {
  return bound * rounding_tolerance(dtype, forward_terms(shape), kForwardStores);
}

template <typename T>
Report compare(const MoeCase& moe, const MoeResult<float>& got, const MoeResult<T>& guard,
               const MoeResult<double>& want, DType dtype) {
  const Parity forward{.max_err = max_error<float>(got.output, want.output),
                       .tolerance = output_tolerance(moe.shape, dtype, std::max(kOutputBound, largest_in(want.output))),
                       .guard_err = max_error<T>(guard.output, want.output)};
  Report report{
      .headline = {{"max_err", forward.max_err}, {"tolerance", forward.tolerance}, {"guard_err", forward.guard_err}},
      .details = {{"dtype", std::string(name_of(dtype))}}};
  judge(forward, "the output differs from the one-rank reference", report);

  const GradError worst = worst_grad(moe, got, want, got);
  if (worst.input.empty()) return report;
  const std::size_t terms = 3 * forward_terms(moe.shape) + rows_of_busiest_expert(moe);
  const Parity backward{worst.error, rounding_tolerance(dtype, terms, kBackwardStores),
                        worst_grad(moe, guard, want, got).error};
  report.headline.insert(
      report.headline.end(),
      {{"grad_err", backward.max_err}, {"grad_tolerance", backward.tolerance}, {"grad_guard_err", backward.guard_err}});
  judge(backward, "the gradient of " + std::string(worst.input) + " differs from the one-rank reference", report);
  return report;
}

// Blames the ranks whose experts computed a wrong value, or if there are none, the ranks whose tokens came back wrong.
Sizes ranks_at_fault(const MoeCase& moe, const EpRun& run, const std::vector<double>& want, double tolerance) {
  std::vector<bool> marked(run.expert_err_of_rank.size());
  for (std::size_t rank = 0; rank < marked.size(); ++rank) marked[rank] = !(run.expert_err_of_rank[rank] <= tolerance);
  if (std::ranges::count(marked, true) > 0) return singled_out(marked);
  for (const Batch& batch : moe.batches) {
    for (std::size_t rank = 0; rank < marked.size(); ++rank) {
      const std::size_t first = batch.tokens_of_rank[rank].begin * moe.shape.width;
      const std::size_t count = batch.tokens_of_rank[rank].size() * moe.shape.width;
      const double error =
          max_error(std::span(run.result.output).subspan(first, count), std::span(want).subspan(first, count));
      if (!(error <= tolerance)) marked[rank] = true;
    }
  }
  return singled_out(marked);
}

}  // namespace

Report probe_ep_parity(Backend& backend, const EpParityOptions& options) {
  const MoeCase moe = make_moe_case(backend.world_size(), options.dtype);
  const EpRun run = run_expert_parallel(backend, moe, options.dtype, options.inject);
  const EpRun guard = run_expert_parallel(backend, moe, options.dtype, {EpFault::unweighted_down_bias});
  if (backend.rank() != 0) return {};

  if (options.dump) write_moe(*options.dump, moe, run.result);
  const MoeResult<double> want = reference_result(moe);
  Report report = compare(moe, run.result, guard.result, want, options.dtype);
  const double tolerance = output_tolerance(moe.shape, options.dtype, kOutputBound);
  // This also catches a row that changed on its way by less than the tolerance.
  for (const double error : run.expert_err_of_rank) {
    report.fail_if(!(error <= tolerance), "a row reached an expert changed, or left it wrong");
  }
  if (!report.passed()) report.at_fault = ranks_at_fault(moe, run, want.output, tolerance);
  return report;
}

Report judge_moe_result(const MoeCase& moe, const MoeResult<float>& result, DType dtype) {
  return compare(moe, result, reference_result(moe, DownBias::unweighted), reference_result(moe), dtype);
}

void write_moe(const std::string& path, const MoeCase& moe, const MoeResult<float>& result) {
  const Sizes by_token{moe.shape.tokens, moe.shape.width};
  std::vector<NamedTensor> tensors{{"router_indices", {moe.shape.tokens, moe.shape.top_k}, moe.router_indices},
                                   {"output_grad", by_token, moe.output_grad}};
  if (!result.output.empty()) tensors.emplace_back("output", by_token, result.output);
  const auto inputs = inputs_of(moe.shape);
  for (std::size_t i = 0; i < kMoeInputs; ++i) {
    const std::string name(inputs[i].name);
    tensors.emplace_back(name, inputs[i].shape, moe.*inputs[i].values);
    if (!result.grads[i].empty()) tensors.emplace_back(name + "_grad", inputs[i].shape, result.grads[i]);
  }
  write_safetensors(path, tensors);
}

}  // namespace meshci::probes
