// The start-up rules of torchtitan.

#include <algorithm>
#include <cassert>
#include <numeric>

#include <fmt/core.h>

#include "recipes/formats.h"

namespace meshci::recipes {
namespace {

// Experts are spread inside one pipeline stage of one replica.
std::int64_t expert_ranks(const Mesh& mesh, std::int64_t world) {
  return mesh.dp_on(world) / mesh.dp_replicate * mesh.cp * mesh.tp;
}

bool has_valid_etp(const Mesh& mesh) { return mesh.etp == 1 || mesh.etp == mesh.tp; }

// A wrong etp has a rule of its own.
std::int64_t etp_of(const Mesh& mesh) { return has_valid_etp(mesh) ? mesh.etp : 1; }

// The batch of all ranks together before gradient accumulation, in the global batch's unit.
std::int64_t batch_of_all(const Mesh& mesh, std::int64_t world) {
  return mesh.local_batch * mesh.microbatch_tokens.value_or(1) * mesh.dp_on(world);
}

std::int64_t rounded_up(std::int64_t value, std::int64_t step) { return (value + step - 1) / step * step; }

Violation to_set(std::string message, const char* key, std::int64_t value) {
  return {std::move(message), key, fmt::format("set {} to {}", key, value)};
}

Violation explain_batch_size(const Mesh& mesh, std::int64_t world) {
  const std::int64_t dp = mesh.dp_on(world);
  const std::int64_t fitting = rounded_up(mesh.global_batch, batch_of_all(mesh, world));
  if (!mesh.microbatch_tokens) {
    return to_set(
        fmt::format("global_batch_size {} is not a multiple of local_batch_size {} times replicate*shard = {}",
                    mesh.global_batch, mesh.local_batch, dp),
        "training.global_batch_size", fitting);
  }
  return to_set(fmt::format("num_tokens_per_train_step {} is not a multiple of {} tokens a rank times "
                            "replicate*shard = {}",
                            mesh.global_batch, mesh.local_batch * *mesh.microbatch_tokens, dp),
                "training.num_tokens_per_train_step", fitting);
}

std::vector<ProblemCode> broken_torchtitan_rules(const Mesh& mesh, std::int64_t world) {
  std::vector<ProblemCode> broken;
  if (mesh.dp && *mesh.dp * mesh.replica() != world) {
    broken.push_back(*mesh.dp * mesh.replica() > world ? ProblemCode::mesh_exceeds_world
                                                       : ProblemCode::mesh_below_world);
  } else if (world % (mesh.replica() * mesh.dp_replicate) != 0) {
    broken.push_back(ProblemCode::world_not_divisible);
  } else {
    if (mesh.ep > 1 && expert_ranks(mesh, world) % (mesh.ep * etp_of(mesh)) != 0)
      broken.push_back(ProblemCode::ep_not_divisible);
    if (mesh.has_global_batch && mesh.global_batch % batch_of_all(mesh, world) != 0) {
      broken.push_back(ProblemCode::batch_not_divisible);
    }
  }
  if (mesh.ep > 1 && !has_valid_etp(mesh)) broken.push_back(ProblemCode::etp_invalid);
  if (mesh.pp > 1 && mesh.local_batch % mesh.microbatch != 0) broken.push_back(ProblemCode::microbatch_not_divisible);
  if (mesh.microbatch_tokens && *mesh.microbatch_tokens % mesh.sequence_shards != 0)
    broken.push_back(ProblemCode::tokens_not_divisible);
  if (mesh.experts && *mesh.experts % mesh.ep != 0) broken.push_back(ProblemCode::experts_not_divisible);
  if (mesh.experts && mesh.ep < mesh.tp) broken.push_back(ProblemCode::ep_below_tp);
  return broken;
}

Violation explain_torchtitan_rule(ProblemCode rule, const Mesh& mesh, std::int64_t world) {
  const std::int64_t dp = mesh.dp_on(world);
  switch (rule) {
    case ProblemCode::mesh_exceeds_world:
    case ProblemCode::mesh_below_world:
      return to_set(fmt::format("replicate*shard*cp*tp*pp = {} must equal the {} ranks", dp * mesh.replica(), world),
                    "parallelism.data_parallel_shard_degree", -1);
    case ProblemCode::world_not_divisible:
      return {fmt::format("replicate*cp*tp*pp = {}*{}*{}*{} does not divide {} ranks", mesh.dp_replicate, mesh.cp,
                          mesh.tp, mesh.pp, world),
              "parallelism.tensor_parallel_degree", fmt::format("choose degrees whose product divides {}", world)};
    case ProblemCode::ep_not_divisible:
      return to_set(fmt::format("ep*etp = {}*{} does not divide shard*cp*tp = {}", mesh.ep, etp_of(mesh),
                                expert_ranks(mesh, world)),
                    "parallelism.expert_parallel_degree", std::gcd(mesh.ep, expert_ranks(mesh, world) / etp_of(mesh)));
    case ProblemCode::batch_not_divisible:
      return explain_batch_size(mesh, world);
    case ProblemCode::tokens_not_divisible:
      return to_set(fmt::format("sequence and context parallelism cannot cut a microbatch of {} tokens into {} pieces",
                                *mesh.microbatch_tokens, mesh.sequence_shards),
                    "training.num_tokens_per_microbatch_per_dp_rank",
                    rounded_up(*mesh.microbatch_tokens, mesh.sequence_shards));
    case ProblemCode::experts_not_divisible:
      return to_set(fmt::format("ep {} does not divide the model's {} experts", mesh.ep, *mesh.experts),
                    "parallelism.expert_parallel_degree", std::gcd(mesh.ep, *mesh.experts));
    case ProblemCode::ep_below_tp:
      return to_set(fmt::format("in a model with experts, ep {} must be at least tp = {}", mesh.ep, mesh.tp),
                    "parallelism.expert_parallel_degree", mesh.tp);
    case ProblemCode::etp_invalid:
      return to_set(fmt::format("with ep above 1, etp {} must be 1 or tp = {}", mesh.etp, mesh.tp),
                    "parallelism.expert_tensor_parallel_degree", 1);
    default:
      assert(rule == ProblemCode::microbatch_not_divisible);
      return to_set(
          fmt::format("the microbatch size {} does not divide local_batch_size {}", mesh.microbatch, mesh.local_batch),
          "parallelism.pipeline_parallel_microbatch_size", std::gcd(mesh.microbatch, mesh.local_batch));
  }
}

// The probe follows Automodel's rules. They need a global batch and a pipeline block, and more than one shard a
// replica.
Mesh torchtitan_mesh_for_probe(const Mesh& mesh, std::int64_t world) {
  Mesh probed = mesh;
  probed.rules = kAutomodelMeshRules;
  probed.has_pipeline_block = true;
  const std::int64_t dp = std::max<std::int64_t>(mesh.dp_on(world), 1);
  if (mesh.microbatch_tokens)
    probed.global_batch = std::max<std::int64_t>(mesh.global_batch / *mesh.microbatch_tokens, 1);
  if (!mesh.has_global_batch) probed.global_batch = mesh.local_batch * dp;
  if (mesh.dp_replicate == dp) probed.dp_replicate = 1;
  return probed;
}

}  // namespace

constexpr MeshRules kTorchtitanMeshRules{.broken = broken_torchtitan_rules,
                                         .explain = explain_torchtitan_rule,
                                         .for_probe = torchtitan_mesh_for_probe,
                                         .uses_every_rank = true};

}  // namespace meshci::recipes
