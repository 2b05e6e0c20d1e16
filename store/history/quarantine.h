#pragma once

#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::history {

// For a job whose last attempt has failed with the quarantine's signature. It returns what the quarantine does
// not cover.
std::optional<Finding> beyond_quarantine(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                         const Work& work, const Quarantine& quarantine);

}  // namespace meshci::history
