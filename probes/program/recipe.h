// What `train` and `memory` take from a recipe and from a model's configuration. A flag is read first, and nothing that
// is already set is read again. Faults are Refusals.
#pragma once

#include <optional>

#include "common/yaml/model_config.h"
#include "probes/model/loss.h"
#include "probes/model/mesh.h"
#include "probes/program/document.h"

namespace meshci::probes {

struct ModelRequest {
  std::optional<std::size_t> vocabulary, width, layers, heads, kv_heads, head_size, inner, experts, top_k, sequence;
};

struct Recipe {
  MeshRequest mesh;
  ModelRequest model;
  std::optional<Loss> loss;
  std::optional<bool> ddp, recompute, eager_attention, reshard;
};

inline constexpr std::size_t kMaxBatch = 1 << 30;
inline constexpr std::size_t kMaxSequence = 1 << 24;

struct MeshKey {
  const char* flag;
  const char* key;
  std::optional<std::size_t> MeshRequest::* size;
  std::size_t most = kMaxWorldSize;
};

inline constexpr MeshKey kMeshKeys[] = {
    {"--dp", "distributed.dp_size", &MeshRequest::dp},
    {"--dp-replicate", "distributed.dp_replicate_size", &MeshRequest::dp_replicate},
    {"--tp", "distributed.tp_size", &MeshRequest::tp},
    {"--cp", "distributed.cp_size", &MeshRequest::cp},
    {"--pp", "distributed.pp_size", &MeshRequest::pp},
    {"--ep", "distributed.ep_size", &MeshRequest::ep},
    {"--global-batch", "step_scheduler.global_batch_size", &MeshRequest::global_batch, kMaxBatch},
    {"--local-batch", "step_scheduler.local_batch_size", &MeshRequest::local_batch, kMaxBatch},
    {"--microbatch", "distributed.pipeline.pp_microbatch_size", &MeshRequest::microbatch, kMaxBatch},
};

struct ModelKey {
  const char* flag;
  yaml::SizeKeys names;
  std::optional<std::size_t> ModelRequest::* size;
  std::size_t most;
  std::size_t least = 1;
};

// The limits keep the bytes of any one buffer within 64 bits.
inline constexpr ModelKey kModelKeys[] = {
    {"--vocabulary", {"vocab_size"}, &ModelRequest::vocabulary, 1 << 22},
    {"--width", {"hidden_size"}, &ModelRequest::width, 1 << 17},
    {"--layers", {"num_hidden_layers"}, &ModelRequest::layers, 1 << 12},
    {"--heads", {"num_attention_heads"}, &ModelRequest::heads, 1 << 10},
    {"--kv-heads", {"num_key_value_heads"}, &ModelRequest::kv_heads, 1 << 10},
    {"--head-size", {"head_dim"}, &ModelRequest::head_size, 1 << 12},
    {"--inner", {"moe_intermediate_size", "intermediate_size"}, &ModelRequest::inner, 1 << 19},
    {"--experts", yaml::kExpertCountKeys, &ModelRequest::experts, 1 << 14, 0},
    {"--top-k", {"num_experts_per_tok", "experts_per_token", "moe_topk", "moe_k"}, &ModelRequest::top_k, 1 << 6},
};

// The mesh, the batch and recomputation.
void read_training(const Document& document, Recipe& recipe);
// The sequence, the loss, attention and resharding, and the model if the recipe spells one out or names one.
void read_memory_use(const Document& document, Recipe& recipe);
// Returns false if the model has no config.json on this machine.
bool read_model(const yaml::ModelName& model, ModelRequest& request);

}  // namespace meshci::probes
