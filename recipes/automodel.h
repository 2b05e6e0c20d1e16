#pragma once

#include "common/core/error.h"
#include "common/core/recipe.h"
#include "recipes/recipe_file.h"

namespace meshci::recipes {

bool is_automodel_tree(const platform::Path& tree);

Result<void> load_automodel_scopes(ReadContext& context);

// The jobs that NeMo Automodel's own generator emits for a scope, over all of its test folders.
Result<ScopeContents> read_automodel_scope(ReadContext& context);

}  // namespace meshci::recipes
