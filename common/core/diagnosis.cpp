#include "common/core/diagnosis.h"

namespace meshci {

bool Diagnosis::retryable() const {
  return transient.value_or(category == Category::network || category == Category::node_failure ||
                            category == Category::gpu_hardware || category == Category::preempted);
}

bool Diagnosis::is_infrastructure() const {
  return retryable() || category == Category::cancelled || category == Category::storage;
}

// An environment that a retry can cure is one node's, such as a Fabric Manager that is down.
bool Diagnosis::is_host_fault() const {
  return category == Category::gpu_hardware || category == Category::node_failure || category == Category::network ||
         (category == Category::environment && retryable());
}

std::optional<int> Diagnosis::rank() const { return ranks.empty() ? std::nullopt : std::optional(ranks.front()); }

}  // namespace meshci
