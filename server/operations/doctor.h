#pragma once

// Checks a cluster as a user's jobs will meet it: first by asking, and then with a small pipeline.

#include <functional>

#include "common/core/checkup.h"
#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

// Stores the pipeline, and returns it once it has ended or been cancelled.
using RunPipeline = std::function<Pipeline(const NewPipeline&)>;

// Each cluster's jobs are an ordinary pipeline, so their logs are kept and they can be cancelled. A job that has not
// started after `wait` is given up.
Result<Checkup> doctor(Request request, const recipes::Project& project, std::chrono::seconds wait,
                       const store::Store& store, const RunPipeline& run);

}  // namespace meshci::operations
