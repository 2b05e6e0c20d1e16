#pragma once

// A served project's `issues` block.

#include <optional>
#include <string>
#include <vector>

#include "server/service/forge/settings.h"

namespace meshci::service {

struct IssueSettings {
  std::string repository;
  std::vector<std::string> labels;
  int most_a_night = 5;
};

// `project` is the block that may have `issues`. Returns nothing if they are off.
std::optional<IssueSettings> read_issue_settings(recipes::Fields& project, const std::optional<ForgeSettings>& forge);

}  // namespace meshci::service
