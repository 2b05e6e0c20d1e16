#pragma once

// Removes the files of pipelines that have ended. Results, curves and diagnoses always stay.

#include <chrono>
#include <functional>
#include <optional>

#include "common/core/pruned.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct PruneRequest {
  // How long after a pipeline's end each is kept. Unset means for ever.
  std::optional<std::chrono::days> files;
  std::optional<std::chrono::days> logs;
  bool only_served_files = false;  // The service leaves alone the files of pipelines that people ran themselves.
  bool dry_run = false;
  std::function<bool()> should_stop = [] { return false; };
};

// For `meshci prune` and the service alike. It also removes old snapshots, and what killed processes left.
Pruned prune(const store::Store& store, const PruneRequest& request, Time now);

}  // namespace meshci::operations
