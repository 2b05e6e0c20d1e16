#pragma once

// Finds a Hugging Face model's config.json, and the sizes in it or in a recipe. Nothing is ever downloaded.

#include <array>
#include <map>
#include <optional>
#include <string>

#include "common/platform/files.h"
#include "common/yaml/value.h"

namespace meshci::yaml {

// The keys that model families use for one size. The first that is set counts. Unused places are null.
using SizeKeys = std::array<const char*, 4>;
inline constexpr SizeKeys kExpertCountKeys = {"n_routed_experts", "num_local_experts", "num_experts",
                                              "moe_num_experts"};

// The dotted key at which a config.json gives this size, if it does.
std::optional<std::string> find_size_in_config(const Value& config, const SizeKeys& keys);
// The same for the `model` section of a recipe, which overrides its config.json.
std::optional<std::string> find_size_in_recipe(const Value& recipe, const SizeKeys& keys);

struct ModelName {
  std::string name;  // A config.json, its folder, or a name such as Qwen/Qwen3-8B.
  std::string revision = "main";
};

std::optional<ModelName> model_named_by(const Value& recipe);

// The local cache, as huggingface_hub finds it. `overrides` take precedence over this process's variables.
platform::Path hub_cache(const std::map<std::string, std::string>& overrides = {});

// The path of its config.json, if there is one. A relative name starts from `base`.
std::optional<platform::Path> find_model_config(const ModelName& model, const platform::Path& base,
                                                const platform::Path& cache);

}  // namespace meshci::yaml
