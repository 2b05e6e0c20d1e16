#pragma once

#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

enum class CheckStatus { passed, warning, failed, skipped };
constexpr auto names_of(CheckStatus) { return name_list("passed", "warning", "failed", "skipped"); }

// One thing that `meshci doctor` tried on one cluster.
struct Check {
  std::string cluster;
  std::string name;
  CheckStatus status = CheckStatus::passed;
  std::string message;
  std::string fix;
};

using Checkup = std::vector<Check>;

}  // namespace meshci
