#pragma once

#include <string>
#include <vector>

#include "common/core/recipe.h"
#include "common/logs/mask.h"
#include "common/platform/files.h"

namespace meshci::recipes {

// Keeps the secrets among this process's variables out of a plan, which is stored and shown. Planning may run the
// project's Python, and that can write any variable into a job or into an error.
class SecretCheck {
 public:
  explicit SecretCheck(platform::Path tree);

  // Masks the job's problems. If the job itself holds a secret, this erases its work, masks its name, blocks it with an
  // error that names the variable, and returns true.
  bool block_if_leaking(Recipe& recipe) const;
  void mask(SkippedRecipe& skipped) const;

 private:
  struct Secret {
    std::string variable;
    std::string value;
    std::string piece;  // The longest part of the value that quoting for a shell, YAML or JSON leaves as it is.
  };

  bool is_in(const Secret& secret, const std::string& text, const Recipe& recipe) const;

  platform::Path tree_;
  Variables variables_;
  std::vector<Secret> secrets_;
  logs::Mask mask_;
};

}  // namespace meshci::recipes
