#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/core/recipe.h"
#include "common/platform/files.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// How many routed experts a recipe's model has: by the recipe, or else by the model's config.json, in a folder or in
// the local Hugging Face cache. Nothing is ever downloaded.
class ExpertCounts {
 public:
  explicit ExpertCounts(platform::Path tree) : tree_(std::move(tree)) {}

  // `variables` are the job's own, which may name its cache. A file of the tree that decides it is added to `inputs`.
  std::optional<std::int64_t> of(const Value& config, const Variables& variables, std::set<std::string>& inputs);

 private:
  platform::Path tree_;
  std::map<platform::Path, std::optional<std::int64_t>> by_file_;
};

}  // namespace meshci::recipes
