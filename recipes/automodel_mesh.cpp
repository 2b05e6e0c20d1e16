// The start-up rules of NeMo Automodel.

#include <cassert>
#include <numeric>

#include <fmt/core.h>

#include "recipes/formats.h"

namespace meshci::recipes {
namespace {

// The first axis in use that the strategy does not support.
const char* unsupported_axis(const Mesh& mesh) {
  const bool is_ddp = mesh.strategy == "ddp";
  if (!is_ddp && mesh.strategy != "megatron_fsdp") return nullptr;
  if (mesh.pp > 1) return "pp_size";
  if (mesh.ep > 1) return "ep_size";
  if (is_ddp && mesh.tp > 1) return "tp_size";
  if (is_ddp && mesh.cp > 1) return "cp_size";
  return nullptr;
}

// Experts are spread inside one pipeline stage.
std::int64_t stage_ranks(const Mesh& mesh, std::int64_t world) { return mesh.dp_on(world) * mesh.cp * mesh.tp; }

std::string largest_axis(const Mesh& mesh) {
  if (mesh.tp >= mesh.cp && mesh.tp >= mesh.pp) return "distributed.tp_size";
  return mesh.pp >= mesh.cp ? "distributed.pp_size" : "distributed.cp_size";
}

Violation explain_batch(const Mesh& mesh, std::int64_t dp) {
  const std::int64_t step = mesh.local_batch * dp;
  Violation violation{
      fmt::format("global_batch_size {} is not a multiple of local_batch_size {} times dp {}", mesh.global_batch,
                  mesh.local_batch, dp),
      "step_scheduler.global_batch_size",
      fmt::format("set step_scheduler.global_batch_size to {}", (mesh.global_batch + step - 1) / step * step)};
  violation.key_has_default = true;
  const std::int64_t local = std::gcd(mesh.local_batch, mesh.global_batch / dp);
  if (mesh.global_batch % dp == 0 && (mesh.pp == 1 || local / mesh.microbatch >= mesh.pp)) {
    violation.fix += fmt::format(", or set step_scheduler.local_batch_size to {}", local);
  }
  return violation;
}

// An ep that divides both the ranks of a stage and the experts.
std::string ep_fix(const Mesh& mesh, std::int64_t world) {
  const std::int64_t room = std::gcd(stage_ranks(mesh, world), mesh.experts.value_or(0));
  std::int64_t ep = mesh.ep;
  while (room % ep != 0) --ep;
  return fmt::format("set distributed.ep_size to {}", ep);
}

std::vector<ProblemCode> broken_automodel_rules(const Mesh& mesh, std::int64_t world) {
  std::vector<ProblemCode> broken;
  const std::int64_t dp = mesh.dp_on(world);
  if (!mesh.dp && world % mesh.replica() != 0) {
    broken.push_back(ProblemCode::world_not_divisible);  // The next rules need a whole dp.
  } else {
    if (stage_ranks(mesh, world) % mesh.ep != 0) broken.push_back(ProblemCode::ep_not_divisible);
    if (dp * mesh.replica() > world) broken.push_back(ProblemCode::mesh_exceeds_world);
    if (mesh.dp_replicate > 1 && (dp % mesh.dp_replicate != 0 || mesh.dp_replicate >= dp)) {
      broken.push_back(ProblemCode::dp_replicate_invalid);
    }
    if (mesh.global_batch % (mesh.local_batch * dp) != 0) broken.push_back(ProblemCode::batch_not_divisible);
  }
  if (mesh.pp > 1 && mesh.local_batch / mesh.microbatch < mesh.pp) broken.push_back(ProblemCode::too_few_microbatches);
  if (mesh.pp > 1 && !mesh.has_pipeline_block) broken.push_back(ProblemCode::pipeline_missing);
  if (mesh.experts && *mesh.experts % mesh.ep != 0) broken.push_back(ProblemCode::experts_not_divisible);
  if (unsupported_axis(mesh) != nullptr) broken.push_back(ProblemCode::strategy_conflict);
  return broken;
}

Violation explain_automodel_rule(ProblemCode rule, const Mesh& mesh, std::int64_t world) {
  const std::int64_t dp = mesh.dp_on(world);
  switch (rule) {
    case ProblemCode::world_not_divisible:
      return {fmt::format("tp*cp*pp = {}*{}*{} = {} does not divide {} ranks", mesh.tp, mesh.cp, mesh.pp,
                          mesh.replica(), world),
              largest_axis(mesh), fmt::format("choose tp_size, cp_size and pp_size whose product divides {}", world)};
    case ProblemCode::ep_not_divisible:
      return {fmt::format("ep_size {} does not divide dp*cp*tp = {}", mesh.ep, stage_ranks(mesh, world)),
              "distributed.ep_size", ep_fix(mesh, world)};
    case ProblemCode::experts_not_divisible:
      return {fmt::format("ep_size {} does not divide the model's {} experts", mesh.ep, *mesh.experts),
              "distributed.ep_size", ep_fix(mesh, world)};
    case ProblemCode::mesh_exceeds_world:
      return {fmt::format("dp*tp*cp*pp needs {} ranks, but there are {}", dp * mesh.replica(), world),
              "distributed.dp_size", "make the mesh smaller, or remove distributed.dp_size"};
    case ProblemCode::dp_replicate_invalid:
      return {fmt::format("dp_replicate_size {} must divide dp = {} and be below it", mesh.dp_replicate, dp),
              "distributed.dp_replicate_size", "remove distributed.dp_replicate_size"};
    case ProblemCode::batch_not_divisible:
      return explain_batch(mesh, dp);
    case ProblemCode::too_few_microbatches:
      return {fmt::format("too few microbatches: local_batch_size {} / pp_microbatch_size {} gives {}, and pp_size {} "
                          "needs one for each stage",
                          mesh.local_batch, mesh.microbatch, mesh.local_batch / mesh.microbatch, mesh.pp),
              "step_scheduler.local_batch_size",
              fmt::format("set step_scheduler.local_batch_size to {}", mesh.pp * mesh.microbatch),
              "distributed.pp_size", true};
    case ProblemCode::pipeline_missing:
      return {fmt::format("pp_size {} needs a distributed.pipeline block", mesh.pp), "distributed.pp_size",
              "add `pipeline: {}` under `distributed:`"};
    default:
      assert(rule == ProblemCode::strategy_conflict);
      return {fmt::format("strategy {} allows no {} above 1", mesh.strategy, unsupported_axis(mesh)),
              "distributed.strategy", "set distributed.strategy to fsdp2"};
  }
}

}  // namespace

constexpr MeshRules kAutomodelMeshRules{.broken = broken_automodel_rules,
                                        .explain = explain_automodel_rule,
                                        .for_probe = [](const Mesh& mesh, std::int64_t /*world*/) { return mesh; },
                                        .uses_every_rank = false};

}  // namespace meshci::recipes
