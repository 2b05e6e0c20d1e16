#pragma once

// Narrows a plan. A job that is kept keeps its name, and the job that it needs.

#include <string>
#include <vector>

#include "common/core/error.h"
#include "common/core/plan.h"
#include "recipes/project.h"

namespace meshci::operations {

// Each pattern must match a job.
Result<void> keep_only_jobs(Plan& plan, const std::vector<std::string>& patterns);

// What a repository has changed since a revision: on disk, or up to a commit.
struct Since {
  platform::Path repository;
  std::string revision;
  std::optional<std::string> commit;
};

// A job claims the files that it was planned from, and is kept if one has changed. A changed file that no job claims
// could be run by any, so it keeps all, unless it is documentation.
Result<void> keep_only_changed(Plan& plan, const recipes::Project& project, const Since& since);

// Marks the jobs that claim a changed file, and keeps all. It marks none if git does not know the revision.
void mark_touched(Plan& plan, const recipes::Project& project, const Since& since);

}  // namespace meshci::operations
