#pragma once

// Holds an attempt's numbers against its golden curve, its baseline and its device.

#include <vector>

#include "common/core/pipeline.h"
#include "common/core/step.h"
#include "store/sql/store.h"

namespace meshci::history {

// What each phase of any attempt of the job is compared with, or would be if it ran to its end.
std::vector<Reference> references_of(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                     const Attempt& attempt, const Work& work);

// Compares an attempt that ran to its end. It may be of the same job in another pipeline.
std::vector<Finding> compare_attempt(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                     const Attempt& attempt, const Work& work);

}  // namespace meshci::history
