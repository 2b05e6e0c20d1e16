#pragma once

// Runs the same jobs at two revisions. store/history/diff.h compares the two pipelines.

#include "server/operations/request.h"

namespace meshci::operations {

struct DiffRequest {
  std::string before;
  std::string after;
  bool todays_recipe = false;  // It is used unasked if neither revision has the jobs.
};

struct PreparedDiff {
  std::vector<NewPipeline> pipelines;  // Before and after. Run them in turn, so that neither slows the other down.
  bool uses_todays_recipe = false;
  std::vector<InputError> warnings;
};

Result<PreparedDiff> diff(Request request, const DiffRequest& asked, const store::StateDir& state, Time now);

}  // namespace meshci::operations
