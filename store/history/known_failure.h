#pragma once

// A failure can be excused by an earlier one with the same signature: a quarantined run, or a run of a pull request's
// base. But one signature can hide other numbers: those printed before a crash, a far larger regression of the same
// kind, or another branch's own.

#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::history {

struct BeyondKnown {
  Finding finding;
  bool is_worse = true;  // Otherwise it only differs from a run of another branch.
};

// Returns a number of the job's last attempt that the known attempt does not excuse.
std::optional<BeyondKnown> beyond_known_failure(const store::Store& store, const PipelineHeader& pipeline,
                                                const Job& job, const Work& work, std::int64_t known_job,
                                                std::int64_t known_attempt);

// For a job whose last attempt has failed with the quarantine's signature. It returns what the quarantine does
// not cover.
std::optional<Finding> beyond_quarantine(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                         const Work& work, const Quarantine& quarantine);

}  // namespace meshci::history
