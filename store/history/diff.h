#pragma once

#include <string>
#include <vector>

#include "common/core/diff.h"
#include "store/sql/store.h"

namespace meshci::history {

// With patterns, only the jobs whose names match one.
Result<Diff> diff_of(const store::Store& store, const Pipeline& before, const Pipeline& after,
                     const std::vector<std::string>& patterns);

}  // namespace meshci::history
