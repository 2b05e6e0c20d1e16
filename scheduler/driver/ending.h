#pragma once

#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::driver {

// The conclusion of a job's last attempt, whether or not it got as far as its agents, and whether the job runs again.
store::Conclusion ending_of(const store::Store& store, const Pipeline& pipeline, const Job& job, const AttemptDir& dir,
                            Time now);

// For an attempt that was ended because its log or its spools could not be used.
store::Conclusion unrecorded_ending(const Pipeline& pipeline, const Job& job, const std::string& error, Time now);

}  // namespace meshci::driver
