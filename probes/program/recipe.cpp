#include "probes/program/recipe.h"

#include <fmt/format.h>

#include "common/core/text.h"
#include "probes/program/refusal.h"

namespace meshci::probes {
namespace {

// `find` gives the dotted key of a size.
void read_sizes(const Document& document, decltype(yaml::find_size_in_config)* find, ModelRequest& request) {
  for (const ModelKey& size : kModelKeys) {
    const auto key = request.*size.size ? std::nullopt : find(document.root(), size.names);
    if (key) request.*size.size = document.size(*key, size.most);
  }
}

void read_named_model(const Document& document, ModelRequest& request) {
  const auto model = yaml::model_named_by(document.root());
  // Without this, a small default model would be measured in the real one's name.
  if (model && !read_model(*model, request) && !request.width) {
    throw Refusal(
        fmt::format("{}: the model {} has no config.json here or in {}; name one with --model, or give "
                    "the sizes as flags",
                    document.path(), model->name, yaml::hub_cache().string()));
  }
}

}  // namespace

void read_training(const Document& document, Recipe& recipe) {
  for (const MeshKey& key : kMeshKeys) {
    if (!(recipe.mesh.*key.size)) recipe.mesh.*key.size = document.size(key.key, key.most);
  }
  if (!recipe.ddp) recipe.ddp = lower_case(document.text("distributed.strategy").value_or("")) == "ddp";
  if (!recipe.recompute) {
    const char* const key = "distributed.activation_checkpointing";
    // Selective recomputation keeps more than the full kind, so none is the safe reading of it.
    const auto kind = document.text(key);
    recipe.recompute = kind == "full" || (kind != "selective" && document.flag(key).value_or(false));
  }
}

void read_memory_use(const Document& document, Recipe& recipe) {
  read_sizes(document, yaml::find_size_in_recipe, recipe.model);
  read_named_model(document, recipe.model);
  for (const char* key :
       {"packed_sequence.packed_sequence_size", "dataset.seq_length", "dataset.seq_len", "dataset.max_length"}) {
    if (!recipe.model.sequence) recipe.model.sequence = document.size(key, kMaxSequence);
  }
  if (!recipe.loss && document.text("loss_fn._target_").value_or("").ends_with("FusedLinearCrossEntropy")) {
    recipe.loss = Loss::chunked;
  }
  if (!recipe.eager_attention) {
    recipe.eager_attention =
        document.text("model.attn_implementation") == "eager" || document.text("model.backend.attn") == "eager";
  }
  for (const char* key : {"distributed.moe.reshard_after_forward", "distributed.reshard_after_forward"}) {
    if (!recipe.reshard) recipe.reshard = document.flag(key);
  }
}

bool read_model(const yaml::ModelName& model, ModelRequest& request) {
  const auto path = yaml::find_model_config(model, "", yaml::hub_cache());
  if (!path) return false;
  read_sizes(Document(*path), yaml::find_size_in_config, request);
  if (!request.width) throw Refusal(path->string() + ": has no hidden_size; give the model's sizes as flags");
  return true;
}

}  // namespace meshci::probes
