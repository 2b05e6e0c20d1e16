#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/pipeline.h"

namespace meshci::report {

struct CellOutcome {
  MatrixCell cell;
  bool failed = false;
};

// "only with optimizer=adamw and ep_size>1", or "in every cell". All have the same axes, and at least one has failed.
std::string what_failures_share(const std::vector<CellOutcome>& outcomes);

struct MatrixSummary {
  std::string recipe;
  std::optional<std::string> variant;  // Without the cell's own values.
  int failed = 0;
  int passed = 0;
  std::string summary;  // "fails only with ..."
};

// One for each matrix that has a failed cell. Only cells that ran to an end count.
std::vector<MatrixSummary> matrix_summaries(const Pipeline& pipeline);

}  // namespace meshci::report
