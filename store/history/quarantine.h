#pragma once

#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::history {

// Covers the way in which this job last failed in this pipeline. `asked` has the reason, link, schedule and expiry, and
// an owner unless it is to be the recipe's.
Result<Quarantine> add_quarantine(store::Store& store, const Pipeline& pipeline, const Job& job, Quarantine asked,
                                  Time now);

Result<Quarantine> lift_quarantine(store::Store& store, std::int64_t id, Time now);

// For a job whose last attempt has failed with the quarantine's signature. It returns what the quarantine does
// not cover.
std::optional<Finding> beyond_quarantine(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                         const Work& work, const Quarantine& quarantine);

constexpr int kQuarantineDays = 14;

// The end of the day `until`, in UTC, or if that is empty so many days from now.
Result<Time> quarantine_end(const std::string& until, int days, Time now);

}  // namespace meshci::history
