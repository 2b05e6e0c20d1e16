#pragma once

// Holds an attempt's numbers against its golden curve, its baseline and its device.

#include <vector>

#include "common/core/pipeline.h"
#include "common/core/reference.h"
#include "store/sql/store.h"

namespace meshci::history {

// What each phase of any attempt of the job is compared with, or would be if it ran to its end.
std::vector<Reference> references_of(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                     const Attempt& attempt, const Work& work);

// For a job whose last attempt ran to its end.
std::vector<Finding> compare_attempt(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                     const Work& work);

// How the job's last attempt has worse numbers than `then`, which is of the same job at any commit. Both are held to
// this pipeline's golden curve and baseline.
std::optional<Finding> worse_than_run(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                      const Work& work, const Attempt& then);

}  // namespace meshci::history
