#include "common/core/diagnosis.h"

namespace meshci {

bool Diagnosis::retryable() const {
  return transient.value_or(category == Category::network || category == Category::node_failure ||
                            category == Category::gpu_hardware || category == Category::preempted);
}

bool Diagnosis::is_infrastructure() const {
  return retryable() || category == Category::cancelled || category == Category::storage;
}

std::optional<int> Diagnosis::rank() const { return ranks.empty() ? std::nullopt : std::optional(ranks.front()); }

}  // namespace meshci
