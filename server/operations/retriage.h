#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/core/diagnosis.h"
#include "common/core/error.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct RetriageRequest {
  std::optional<std::int64_t> pipeline;  // Empty for all.
  std::string rules_file;                // Empty for those that each pipeline's project has now.
  bool dry_run = false;
};

struct Retriage {
  std::vector<Retriaged> attempts;
  std::vector<InputError> warnings;
};

// Diagnoses the pipelines' failed attempts anew. If any rules are wrong, nothing is changed.
Result<Retriage> retriage(store::Store& store, const RetriageRequest& request);

}  // namespace meshci::operations
