#include "recipes/experts.h"

#include "common/yaml/model_config.h"
#include "common/yaml/yaml.h"

namespace meshci::recipes {

std::optional<std::int64_t> ExpertCounts::of(const Value& config, const Variables& variables,
                                             std::set<std::string>& inputs) {
  if (const auto key = yaml::find_size_in_recipe(config, yaml::kExpertCountKeys))
    return config.find(*key)->as_integer();
  const auto model = yaml::model_named_by(config);
  if (!model) return std::nullopt;
  inputs.insert((platform::Path(model->name) / "config.json").lexically_normal());
  const auto path = yaml::find_model_config(*model, tree_, yaml::hub_cache(variables));
  if (!path) return std::nullopt;
  const auto [entry, is_new] = by_file_.try_emplace(*path);
  if (is_new) {
    const Value file = yaml::read_file(*path, *path).value_or(Value());
    if (const auto key = yaml::find_size_in_config(file, yaml::kExpertCountKeys))
      entry->second = file.find(*key)->as_integer();
  }
  return entry->second;
}

}  // namespace meshci::recipes
