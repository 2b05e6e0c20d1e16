#include "probes/checks/train.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "probes/checks/verdict.h"
#include "probes/model/trainer.h"

namespace meshci::probes {
namespace {

using Clock = std::chrono::steady_clock;

// A step has about this many sequences, unless the mesh needs more. Rank 0 trains on them all again by itself, and
// with far fewer, bf16's roundings would not average out.
constexpr std::size_t kSequencesAStep = 16;
// This is long enough for a model to come to rely on its experts.
constexpr std::size_t kGuardSteps = 30;
// A stalled rank sleeps for at least this many timeouts, so its peers give up long before it does.
constexpr int kStallTimeouts = 10;

struct Tolerances {
  double loss;
  // This is relative, and applies at the first step, when both sides have the same weights. It is needed because AdamW
  // hides a wrong scale of the gradient from the loss.
  double grad_norm;
};

Tolerances tolerances_of(DType dtype) { return dtype == DType::f32 ? Tolerances{1e-4, 1e-4} : Tolerances{3e-2, 2e-2}; }

// Returns the smallest model that the mesh can divide.
ModelSizes sizes_for(const Mesh& mesh) {
  const std::size_t heads = rounded_up(4, mesh.tp);
  return {.vocabulary = 32,
          .width = 32,
          .layers = std::max<std::size_t>(2, mesh.pp),
          .heads = heads,
          .kv_heads = heads,
          .head_size = 8,
          .inner = 16,
          .experts = rounded_up(4, mesh.ep),
          .top_k = 2,
          .sequence = rounded_up(16, mesh.cp * mesh.tp)};
}

// Shrinks the batch, but keeps gradient accumulation and a full pipeline if the recipe has them.
Mesh with_small_batch(Mesh mesh) {
  mesh.rounds = std::min<std::size_t>(mesh.rounds, 2);
  mesh.microbatches = std::min(mesh.microbatches, mesh.pp + 1);
  const std::size_t microbatches = mesh.dp * mesh.rounds * mesh.microbatches;
  mesh.microbatch = parts_needed(kSequencesAStep, microbatches);
  return mesh;
}

// The whole model on this rank.
struct SingleRankModel {
  SingleRankModel(Backend& backend, const ModelSizes& sizes, DType dtype, std::size_t batch)
      // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): it cannot see into Trainer's constructor.
      : mesh{.microbatch = batch},
        standalone(backend, mesh, 0),
        trainer(backend, sizes, {dtype}, mesh, standalone.place()) {}

  Mesh mesh;
  StandalonePlace standalone;
  Trainer trainer;
};

void inject_fault(Backend& backend, Trainer& trainer, TrainFault fault) {
  switch (fault) {
    case TrainFault::none:
      return;
    case TrainFault::stall:
      std::this_thread::sleep_for(
          std::max(kStallTimeouts * backend.store().timeout(), backend.store().timeouts().start));
      throw std::runtime_error("this rank was told to stall, and nothing stopped it");
    case TrainFault::oom:
      // This is more than any machine can address, so the allocator itself refuses.
      backend.allocate(DType::f32, std::size_t{1} << 32U, std::size_t{1} << 24U);
      return;
    case TrainFault::crash:
      std::signal(SIGSEGV, SIG_DFL);
      std::raise(SIGSEGV);
      return;
    case TrainFault::nan:
      for (const Parameter& parameter : trainer.model().parameters()) {
        backend.run(kernels::Fill{parameter.shard(), NAN}, parameter.shard());
      }
      return;
    case TrainFault::unweighted_down_bias:
      trainer.model().inject(ModelFault::unweighted_down_bias);
      return;
  }
}

struct StepResult {
  double loss = 0;
  double grad_norm = 0;
};

StepResult sum_over_ranks(Backend& backend, const StepShare& share) {
  const Buffer sums =
      upload(backend, std::vector{static_cast<float>(share.loss), static_cast<float>(share.grad_squares)}, 2);
  backend.world().all_reduce(sums, sums);
  const std::vector<float> values = download(backend, sums);
  return {values[0], std::sqrt(values[1])};
}

std::string step_line(std::size_t step, const StepResult& result, std::size_t bytes, double tps, std::size_t ranks) {
  // Python prints no sign on a NaN.
  const auto shown = [](double value) { return std::isnan(value) ? std::abs(value) : value; };
  std::array<char, 512> text{};
  std::snprintf(text.data(), text.size(),
                "step %zu | epoch 0 | loss %.4f | grad_norm %.4f | lr %.2e | mem %.4f GiB | tps %.2f(%.2f/gpu)\n", step,
                shown(result.loss), shown(result.grad_norm), learning_rate_at(step), static_cast<double>(bytes) / kGib,
                tps, tps / static_cast<double>(ranks));
  return text.data();
}

// On rank 0, this compares each step with the same step of a model on one rank.
class Comparison {
 public:
  Comparison(Backend& backend, const ModelSizes& sizes, DType dtype, std::size_t batch)
      : backend_(backend), tolerances_(tolerances_of(dtype)) {
    as_reference([&] { alone_.emplace(backend, sizes, dtype, batch); });
  }

  // Returns the bytes that the reference keeps on the device, which are not part of the job's memory.
  std::size_t held() const { return held_; }

  void add(std::size_t step, const StepResult& got) {
    StepShare want;
    as_reference([&] { want = alone_->trainer.train(step); });
    loss_err_ = worse(loss_err_, std::abs(got.loss - want.loss));
    if (step == 0) {
      first_loss_ = got.loss;
      norm_err_ = std::abs(got.grad_norm / std::sqrt(want.grad_squares) - 1);
    }
    last_loss_ = got.loss;

    const std::string from = " from step " + std::to_string(step);
    report_.fail_if(!std::isfinite(got.loss), "the loss is not finite" + from);
    report_.fail_if(!(loss_err_ <= tolerances_.loss), "the loss differs from one rank's" + from);
    report_.fail_if(!(norm_err_ <= tolerances_.grad_norm), "the gradient's norm differs from one rank's" + from);
  }

  Report finish(const ModelCheck& model) {
    const auto& [guard_err, gradients] = model;
    report_.headline = {{"first_loss", first_loss_},     {"last_loss", last_loss_}, {"max_loss_err", loss_err_},
                        {"tolerance", tolerances_.loss}, {"guard_err", guard_err},  {"grad_err", gradients.error}};
    report_.details = {{"grad_tolerance", gradients.tolerance},
                       {"grad_norm_err", norm_err_},
                       {"grad_norm_tolerance", tolerances_.grad_norm}};
    report_.fail_if(!(gradients.error <= gradients.tolerance), "the gradients differ from finite differences");
    judge({loss_err_, tolerances_.loss, guard_err}, "the loss differs from one rank's", report_);
    return report_;
  }

 private:
  void as_reference(const std::function<void()>& work) {
    const std::size_t before = backend_.memory_tracker().held();
    work();
    held_ += backend_.memory_tracker().held() - before;
  }

  Backend& backend_;
  Tolerances tolerances_;
  std::optional<SingleRankModel> alone_;
  std::size_t held_ = 0;
  double first_loss_ = 0, last_loss_ = 0, loss_err_ = 0, norm_err_ = 0;
  Report report_;
};

// Returns how much routing to the wrong experts changes a trained model's loss. If the model cannot learn, this is
// small, and the check is reported as vacuous.
double guard_error(Backend& backend, DType dtype) {
  SingleRankModel alone(backend, sizes_for({}), dtype, 4);
  for (std::size_t step = 0; step < kGuardSteps; ++step) alone.trainer.train(step);
  const double right = alone.trainer.evaluate(kGuardSteps);
  alone.trainer.model().inject(ModelFault::wrong_experts);
  return std::abs(alone.trainer.evaluate(kGuardSteps) - right);
}

}  // namespace

ModelCheck check_model(Backend& backend, DType dtype) {
  return {guard_error(backend, dtype), check_gradients(backend, sizes_for({}), {})};
}

Report probe_train(Backend& backend, const TrainOptions& options,
                   const std::function<void(const std::string&)>& print) {
  const Mesh mesh = with_small_batch(options.mesh);
  const ModelSizes sizes = sizes_for(mesh);
  const Place place = connect_mesh(backend, mesh);
  std::optional<Trainer> trainer;
  if (backend.rank() < mesh.size()) {
    trainer.emplace(backend, sizes, Method{.dtype = options.dtype, .recompute = options.recompute}, mesh, place);
  }
  std::optional<Comparison> comparison;
  if (backend.rank() == 0) comparison.emplace(backend, sizes, options.dtype, mesh.global_batch());

  const TrainInjection& inject = options.inject;
  for (std::size_t step = 0; step < options.steps; ++step) {
    if (step == inject.step && backend.rank() == inject.rank) inject_fault(backend, *trainer, inject.fault);
    backend.memory_tracker().restart();
    const auto start = Clock::now();
    const StepResult result = sum_over_ranks(backend, trainer ? trainer->train(step) : StepShare{});
    if (!comparison) continue;
    const double tps = static_cast<double>(mesh.global_batch() * sizes.sequence) /
                       std::chrono::duration<double>(Clock::now() - start).count();
    print(step_line(step, result, backend.memory_tracker().usage().peak() - comparison->held(), tps, mesh.size()));
    comparison->add(step, result);
  }
  if (!comparison) return {};

  Report report = comparison->finish(options.model_check(backend, options.dtype));
  report.details.insert(report.details.end(), {{"steps", options.steps},
                                               {"dtype", std::string(name_of(options.dtype))},
                                               {"dp", mesh.dp},
                                               {"tp", mesh.tp},
                                               {"cp", mesh.cp},
                                               {"pp", mesh.pp},
                                               {"ep", mesh.ep},
                                               {"global_batch", mesh.global_batch()}});
  if (const std::size_t spare = backend.world_size() - mesh.size(); spare > 0) {
    report.warnings.push_back("the mesh leaves " + std::to_string(spare) + " of the job's ranks unused");
  }
  return report;
}

}  // namespace meshci::probes
