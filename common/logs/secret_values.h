#pragma once

#include <string>
#include <vector>

#include "common/core/recipe.h"

namespace meshci::logs {

// Whether a variable's name alone says that it is secret, as HF_TOKEN does.
bool names_a_secret(const std::string& name);

// What is secret in a variable that nobody has declared a secret, going by its name and by the look of its value.
// HF_TOKEN gives its value, a URL its password, and WANDB_MODE=disabled nothing.
std::vector<std::string> secrets_in(const std::string& name, const std::string& value);

std::vector<std::string> secrets_in(const Variables& variables);

}  // namespace meshci::logs
