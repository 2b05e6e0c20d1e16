#pragma once

// A recipe that is run at commits which lack it, or have another version of it.

#include <string>
#include <vector>

#include "common/core/plan.h"
#include "store/sql/state_dir.h"

namespace meshci::operations {

// Copies what these jobs take from `tree`, so that later edits change no run. Returns the copy's name, which depends
// only on its contents. A recipe in Python may hold the very code that is tested, so it replaces a commit's own only if
// the user has asked for that.
Result<std::string> keep_recipes(const std::vector<PlannedJob>& jobs, const platform::Path& tree, bool is_asked,
                                 const store::StateDir& state);

// Puts such a copy into a commit's files. The recipes, and the files that list them, replace the commit's. A file that
// a recipe names, such as its script, is added only if the commit lacks it: the commit's own code is what is tested.
void lay_recipes_over(const platform::Path& exported, const std::string& name, const store::StateDir& state);

}  // namespace meshci::operations
