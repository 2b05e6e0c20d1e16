#pragma once

#include <string>
#include <vector>

#include "common/core/diff.h"
#include "store/sql/store.h"

namespace meshci::operations {

// The night that a branch stands for in a diff: its latest of that scope, or else of any.
std::optional<std::int64_t> night_on(const store::Store& store, const store::Line& line);

// With patterns, only the jobs whose names match one.
Result<Diff> diff_of(const store::Store& store, const Pipeline& before, const Pipeline& after,
                     const std::vector<std::string>& patterns);

// The same job on another cluster is still worth comparing, where it is not on the same.
const Job* counterpart(const Job& job, const Pipeline& other);

}  // namespace meshci::operations
