#include "core/diagnosis.h"

namespace meshci {

bool is_retryable(Category category) {
  return category == Category::network || category == Category::node_failure || category == Category::gpu_hardware;
}

std::optional<int> Diagnosis::rank() const { return ranks.empty() ? std::nullopt : std::optional(ranks.front()); }

}  // namespace meshci
