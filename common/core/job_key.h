#pragma once

#include <optional>
#include <string>

namespace meshci {

// Identifies a job in every pipeline of its project. Its name can change when another recipe is added.
struct JobKey {
  std::string recipe;
  std::optional<std::string> variant;
  std::string cluster;

  auto operator<=>(const JobKey&) const = default;
};

}  // namespace meshci
