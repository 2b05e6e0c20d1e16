#pragma once

// Narrows a plan. A job that is kept keeps its name, and the job that it needs.

#include <string>
#include <vector>

#include "common/core/error.h"
#include "common/core/plan.h"
#include "recipes/project.h"
#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

// Each pattern must match a job.
Result<void> keep_only_jobs(Plan& plan, const std::vector<std::string>& patterns);

// What a repository has changed since a revision: on disk, or up to a commit.
struct Since {
  platform::Path repository;
  std::string revision;
  std::optional<std::string> commit;
};

// Marks the jobs that claim a changed file, and keeps all. It marks none if git does not know the revision.
void mark_touched(Plan& plan, const recipes::Project& project, const Since& since);

// choice.cpp: Keeps the jobs that the change since `request.changed_since` can affect, each with its reasons, and sets
// the plan's `selection`. Without a store no job has a record.
Result<void> keep_only_changed(const Request& request, Planned& planned, const store::Store* store);

}  // namespace meshci::operations
