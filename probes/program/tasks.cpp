#include "probes/program/tasks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "probes/checks/ep_parity.h"
#include "probes/checks/memory.h"
#include "probes/checks/process.h"
#include "probes/checks/train.h"
#include "probes/program/refusal.h"
#include "probes/program/tensor_file.h"

namespace meshci::probes {
namespace {

// With no --inject it returns the type's zero value, which means no fault.
template <typename Fault>
Fault fault_of(const Arguments& a, std::initializer_list<std::pair<std::string_view, Fault>> faults) {
  if (!a.inject) return {};
  std::vector<std::string_view> names;
  for (const auto& [name, fault] : faults) {
    if (name == *a.inject) return fault;
    names.push_back(name);
  }
  throw Refusal(fmt::format("--inject is '{}'; it must be {}", *a.inject, fmt::join(names, " or ")));
}

std::size_t inject_rank_of(const Arguments& a, std::size_t ranks) {
  const std::size_t rank = a.inject_rank.value_or(ranks - 1);
  if (rank >= ranks) throw Refusal(fmt::format("--inject-rank is {}, but the last rank in use is {}", rank, ranks - 1));
  return rank;
}

Task on_rank_zero(std::function<Report()> work) {
  return [work = std::move(work)](Backend& backend) { return backend.rank() == 0 ? work() : Report{}; };
}

Task write_inputs(const std::string& path) {
  return on_rank_zero([path] {
    // Values that bf16 can hold suit a program of any dtype.
    const MoeCase moe = make_moe_case(1, DType::bf16);
    write_moe(path, moe, {});
    return Report{.success = "wrote " + path,
                  .headline = {{"tokens", moe.shape.tokens}, {"experts", moe.shape.experts}}};
  });
}

Task ep_parity(const Arguments& a, std::size_t world_size) {
  if (a.write_inputs) return write_inputs(*a.write_inputs);
  if (a.candidate) {
    const MoeCase moe = read_moe_inputs(*a.inputs);
    const MoeCandidate candidate = read_moe_candidate(*a.candidate, moe, *a.inputs);
    const DType dtype = a.dtype.value_or(candidate.dtype);
    return on_rank_zero([=] { return judge_moe_result(moe, candidate.result, dtype); });
  }
  const auto fault = fault_of<EpFault>(a, {{"unweighted-down-bias", EpFault::unweighted_down_bias},
                                           {"wrong-expert", EpFault::wrong_expert},
                                           {"bit-flip", EpFault::bit_flip}});
  if (fault == EpFault::unweighted_down_bias && a.inject_rank) {
    throw Refusal("unweighted-down-bias is planted on every rank, so it takes no --inject-rank");
  }
  const EpParityOptions options{a.dtype.value_or(DType::f32), {fault, inject_rank_of(a, world_size)}, a.dump};
  return [options](Backend& backend) { return probe_ep_parity(backend, options); };
}

Task kl(const Arguments& a) {
  if (!a.reference) {
    const bool round = fault_of<bool>(a, {{"rope-bf16", true}});
    return [round, limits = a.kl](Backend& backend) { return probe_rotary_kl(backend, round, limits); };
  }
  const StoredTensor reference = TensorFile(*a.reference).locate("logits");
  const TensorFile file(*a.candidate);
  const StoredTensor candidate = file.locate("logits");
  file.require_shape("logits", reference.shape, *a.reference);
  if (reference.shape.back() > kMaxVocabulary) {
    throw Refusal(fmt::format("{}: the last axis of 'logits' is the vocabulary, and {} is above the limit of {}",
                              *a.reference, reference.shape.back(), kMaxVocabulary));
  }
  return [=, limits = a.kl](Backend& backend) { return probe_kl(backend, reference, candidate, limits); };
}

std::string place_of(const Arguments& a) { return a.config ? *a.config + ": " : ""; }

Mesh mesh_of(const Arguments& a, const Recipe& recipe, std::size_t world_size) {
  MeshRequest request = recipe.mesh;
  request.ddp = recipe.ddp.value_or(false);
  return accepted(lay_out(request, world_size), place_of(a));
}

// A size that is not given defaults to that of a small model, which a CPU trains quickly and the mesh can divide.
ModelSizes sizes_of(const ModelRequest& asked, const Mesh& mesh) {
  ModelSizes sizes{.vocabulary = asked.vocabulary.value_or(4096),
                   .width = asked.width.value_or(64),
                   .layers = asked.layers.value_or(std::max<std::size_t>(8, mesh.pp))};
  sizes.head_size = asked.head_size.value_or(asked.heads ? sizes.width / *asked.heads : asked.width ? 64 : 16);
  sizes.heads = asked.heads ? *asked.heads : rounded_up(parts_needed(sizes.width, sizes.head_size), mesh.tp);
  sizes.kv_heads = asked.kv_heads.value_or(sizes.heads);
  sizes.inner = asked.inner.value_or(rounded_up(4 * sizes.width, mesh.tp));
  sizes.experts = asked.experts.value_or(mesh.ep > 1 && !asked.width ? mesh.ep : 0);
  sizes.top_k = sizes.experts == 0 ? 0 : asked.top_k.value_or(std::min<std::size_t>(2, sizes.experts));
  sizes.sequence = asked.sequence.value_or(128);
  return sizes;
}

// A given width means a real model, so the user is warned of each size that had to be guessed.
std::vector<std::string> guessed_sizes(const ModelRequest& asked, const Mesh& mesh) {
  std::vector<std::string> flags;
  for (const auto& [flag, size] : {std::pair("--vocabulary", asked.vocabulary),
                                   {"--layers", asked.layers},
                                   {"--inner", asked.inner},
                                   {"--sequence", asked.sequence}}) {
    if (asked.width && !size) flags.emplace_back(flag);
  }
  if (asked.width && !asked.experts && mesh.ep > 1) flags.emplace_back("--experts");
  return flags;
}

Task memory(const Arguments& a, std::size_t world_size) {
  Recipe recipe = a.recipe;
  if (a.model && !read_model({*a.model}, recipe.model)) {
    throw Refusal(
        fmt::format("--model {} is not a config.json, a folder with one, or a model in the local cache", *a.model));
  }
  if (a.config) {
    const Document document(*a.config);
    read_training(document, recipe);
    read_memory_use(document, recipe);
  }
  const std::size_t ranks = a.ranks.value_or(world_size > 1 ? world_size : recipe.mesh.least_world());
  if (ranks > kMaxWorldSize) throw Refusal(fmt::format("{}the mesh needs over {} ranks", place_of(a), kMaxWorldSize));
  const Mesh mesh = mesh_of(a, recipe, ranks);
  const MemoryOptions options{.sizes = accepted(fit_to_mesh(sizes_of(recipe.model, mesh), mesh), place_of(a)),
                              .method = {.dtype = a.dtype.value_or(DType::bf16),
                                         .loss = recipe.loss.value_or(Loss::fp32_logits),
                                         .recompute = recipe.recompute.value_or(false),
                                         .eager_attention = recipe.eager_attention.value_or(false),
                                         .reshard = recipe.reshard.value_or(true)},
                              .mesh = mesh,
                              .budget_gib = a.budget_gib};
  const std::vector<std::string> guessed = guessed_sizes(recipe.model, mesh);
  return [=](Backend& backend) {
    Report report = probe_memory(backend, options);
    if (!guessed.empty())
      report.warnings.push_back(fmt::format("nothing gives {}, so defaults stand in", fmt::join(guessed, ", ")));
    return report;
  };
}

Task train(const Arguments& a, std::size_t world_size) {
  Recipe recipe = a.recipe;
  if (a.config) read_training(Document(*a.config), recipe);
  const Mesh mesh = mesh_of(a, recipe, world_size);
  const auto fault = fault_of<TrainFault>(a, {{"stall", TrainFault::stall},
                                              {"oom", TrainFault::oom},
                                              {"crash", TrainFault::crash},
                                              {"nan", TrainFault::nan},
                                              {"unweighted-down-bias", TrainFault::unweighted_down_bias}});
  // The bias fault starts at step 0: in a trained model its effect would be within bf16's tolerance.
  const std::size_t step = a.inject_step.value_or(fault == TrainFault::unweighted_down_bias ? 0 : a.steps / 2);
  if (step >= a.steps) throw Refusal(fmt::format("--inject-step is {}, but the last step is {}", step, a.steps - 1));
  const TrainOptions options{.mesh = mesh,
                             .steps = a.steps,
                             .dtype = a.dtype.value_or(DType::f32),
                             .recompute = recipe.recompute.value_or(false),
                             .inject = {fault, inject_rank_of(a, mesh.size()), step}};
  return [options, stream = a.json ? stderr : stdout](Backend& backend) {
    return probe_train(backend, options, [stream](const std::string& line) { print(stream, line); });
  };
}

Task collectives(const Arguments& a, std::size_t world_size) {
  CollectivesOptions options = a.collectives;
  options.inject = fault_of<CollectiveFault>(
      a, {{"bit-flip", CollectiveFault::bit_flip}, {"slow-rank", CollectiveFault::slow_rank}});
  options.inject_rank = inject_rank_of(a, world_size);
  if (world_size == 1 && (options.inject == CollectiveFault::slow_rank || options.min_busbw_gbps > 0)) {
    throw Refusal(
        fmt::format("{} needs a second rank", options.min_busbw_gbps > 0 ? "--min-busbw-gbps" : "--inject slow-rank"));
  }
  return [options](Backend& backend) { return probe_collectives(backend, options); };
}

}  // namespace

OrBadInput<Task> prepare_task(const Arguments& arguments, std::size_t world_size) {
  try {
    if (arguments.probe == "ep-parity") return ep_parity(arguments, world_size);
    if (arguments.probe == "kl") return kl(arguments);
    if (arguments.probe == "memory") return memory(arguments, world_size);
    if (arguments.probe == "train") return train(arguments, world_size);
    return collectives(arguments, world_size);
  } catch (const Refusal& refusal) {
    return BadInput{refusal.what()};
  }
}

}  // namespace meshci::probes
