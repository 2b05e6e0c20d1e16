#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/names.h"

namespace meshci {

enum class Category {
  unknown,
  cuda_oom,
  host_oom,
  watchdog_timeout,
  time_limit,
  numerics,
  parity,
  network,
  node_failure,
  gpu_hardware,
  cuda_error,
  import_error,
  environment,
  crash,
  code_error,
};
constexpr auto names_of(Category) {
  return name_list("unknown", "cuda_oom", "host_oom", "watchdog_timeout", "time_limit", "numerics", "parity", "network",
                   "node_failure", "gpu_hardware", "cuda_error", "import_error", "environment", "crash", "code_error");
}

// Whether the same job could pass if it were simply run again.
bool is_retryable(Category category);

struct Evidence {
  std::int64_t line = 0;  // In the attempt's log, from 1.
  std::string text;
};

// The root cause of a failed attempt.
struct Diagnosis {
  Category category = Category::unknown;
  std::vector<int> ranks;  // The global ranks at fault, ascending. Empty if the evidence names none.
  std::string summary;
  std::string advice;
  std::vector<Evidence> evidence;
  std::string signature;

  std::optional<int> rank() const;
};

}  // namespace meshci
