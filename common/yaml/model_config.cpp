#include "common/yaml/model_config.h"

#include <cstdlib>

#include "common/core/text.h"

namespace meshci::yaml {
namespace {

// `prefix` is empty or ends with a dot.
std::optional<std::string> find_size(const Value& document, const std::string& prefix, const SizeKeys& keys) {
  // A vision-language model keeps the sizes of its language model in a section of their own.
  for (const char* section : {"text_config.", "llm_config.", ""}) {
    for (const char* name : keys) {
      if (name == nullptr) break;
      std::string key = prefix + section + name;
      const Value* value = document.find(key);
      if (value != nullptr && !value->is_none() && value->as_integer().value_or(1) > 0) return key;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_size_in_config(const Value& config, const SizeKeys& keys) {
  return find_size(config, "", keys);
}

std::optional<std::string> find_size_in_recipe(const Value& recipe, const SizeKeys& keys) {
  auto key = find_size(recipe, "model.", keys);
  return key ? key : find_size(recipe, "model.config.", keys);
}

std::optional<ModelName> model_named_by(const Value& recipe) {
  for (const std::string section : {"model.config.", "model."}) {
    const Value* name = recipe.find(section + "pretrained_model_name_or_path");
    if (name == nullptr || name->is_none() || name->text.empty()) continue;
    const Value* revision = recipe.find(section + "revision");
    return revision == nullptr || revision->is_none() ? ModelName{name->text} : ModelName{name->text, revision->text};
  }
  return std::nullopt;
}

platform::Path hub_cache(const std::map<std::string, std::string>& overrides) {
  for (const auto& [name, rest] : {std::pair("HF_HUB_CACHE", ""),
                                   {"HF_HOME", "/hub"},
                                   {"XDG_CACHE_HOME", "/huggingface/hub"},
                                   {"HOME", "/.cache/huggingface/hub"}}) {
    const auto own = overrides.find(name);
    const char* value = own != overrides.end() ? own->second.c_str() : std::getenv(name);
    if (value != nullptr && *value != '\0') return std::string(value) + rest;
  }
  return {};
}

std::optional<platform::Path> find_model_config(const ModelName& model, const platform::Path& base,
                                                const platform::Path& cache) {
  const platform::Path repository = base / cache / ("models--" + replace_all(model.name, "/", "--"));
  const std::string commit = platform::read_input(repository / "refs" / model.revision, 100).value_or(model.revision);
  for (const platform::Path& path : {base / model.name, base / model.name / "config.json",
                                     repository / "snapshots" / trimmed(commit) / "config.json"}) {
    if (std::error_code ignored; is_regular_file(path, ignored)) return path;
  }
  return std::nullopt;
}

}  // namespace meshci::yaml
