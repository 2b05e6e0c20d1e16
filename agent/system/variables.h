#pragma once

#include <optional>
#include <string>

#include "common/core/recipe.h"

namespace meshci::agent {

// Returns nothing if the variable is unset, which for CUDA_VISIBLE_DEVICES differs from being empty.
inline std::optional<std::string> value_of(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace meshci::agent
