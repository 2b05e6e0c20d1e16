#include "recipes/experts.h"

#include <cstdlib>

#include <nlohmann/json.hpp>

namespace meshci::recipes {
namespace {

constexpr std::size_t kMaxConfigBytes = 16 << 20;
constexpr const char* kCountKeys[] = {"n_routed_experts", "num_local_experts", "num_experts", "moe_num_experts"};

std::optional<std::int64_t> from_recipe(const Value& config) {
  // The model's own arguments override its configuration.
  for (const char* section : {"model.", "model.text_config.", "model.config.", "model.config.text_config."}) {
    for (const char* key : kCountKeys) {
      const Value* value = config.find(std::string(section) + key);
      if (value != nullptr && value->as_integer() > 0) return value->as_integer();
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> from_folder(const platform::Path& folder) {
  const auto json =
      nlohmann::json::parse(platform::read_input(folder / "config.json", kMaxConfigBytes).value_or(""), nullptr, false);
  for (const char* section : {"/", "/text_config/", "/llm_config/"}) {
    for (const char* key : kCountKeys) {
      const nlohmann::json::json_pointer place(std::string(section) + key);
      if (json.contains(place) && json[place].is_number_integer() && json[place] > 0)
        return json[place].get<std::int64_t>();
    }
  }
  return std::nullopt;
}

// As huggingface_hub finds it.
platform::Path hub_cache(const Variables& variables) {
  for (const auto& [name, rest] : {std::pair("HF_HUB_CACHE", ""),
                                   {"HF_HOME", "hub"},
                                   {"XDG_CACHE_HOME", "huggingface/hub"},
                                   {"HOME", ".cache/huggingface/hub"}}) {
    const auto own = variables.find(name);
    const char* value = own != variables.end() ? own->second.c_str() : std::getenv(name);
    if (value != nullptr && *value != '\0') return platform::Path(value) / rest;
  }
  return {};
}

platform::Path snapshot_of(std::string model, const std::string& revision, const platform::Path& cache) {
  if (const std::size_t slash = model.find('/'); slash != std::string::npos) model.replace(slash, 1, "--");
  const platform::Path repository = cache / ("models--" + model);
  const std::string commit = platform::read_input(repository / "refs" / revision, 100).value_or(revision);
  return repository / "snapshots" / commit.substr(0, commit.find_first_of("\r\n"));
}

}  // namespace

std::optional<std::int64_t> ExpertCounts::of(const Value& config, const Variables& variables,
                                             std::set<std::string>& inputs) {
  if (const auto count = from_recipe(config)) return count;
  const Value* section = config.find("model.config");
  if (section == nullptr || section->child("pretrained_model_name_or_path") == nullptr) section = config.child("model");
  const Value* model = section == nullptr ? nullptr : section->child("pretrained_model_name_or_path");
  if (model == nullptr || model->text.empty()) return std::nullopt;

  const Value* revision = section->child("revision");
  inputs.insert((platform::Path(model->text) / "config.json").lexically_normal());
  platform::Path folder = tree_ / model->text;
  if (std::error_code ignored; !is_directory(folder, ignored)) {
    folder = snapshot_of(model->text, revision == nullptr || revision->is_none() ? "main" : revision->text,
                         tree_ / hub_cache(variables));
  }
  const auto [entry, is_new] = by_folder_.try_emplace(folder);
  if (is_new) entry->second = from_folder(folder);
  return entry->second;
}

}  // namespace meshci::recipes
