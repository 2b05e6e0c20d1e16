#pragma once

// What has changed between two revisions of a project, and which jobs that can affect. None of the tree's code is run.

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/changes/changes.h"
#include "common/core/code_record.h"
#include "common/core/error.h"
#include "common/platform/files.h"

namespace meshci::operations {

struct Comparison {
  platform::Path repository;  // The project's folder, or its mirror.
  std::string older;
  std::optional<std::string> newer;        // Unset for the files on disk.
  std::vector<const CodeRecord*> records;  // All that the changes will be asked about.
  // Like data, these affect only the jobs that open them, beside those that are planned from them.
  std::vector<std::string> documentation;  // Patterns.
  std::set<std::string> planned_from;
};

struct TreeChanges {
  std::set<std::string> paths;  // With those in which only comments have changed.
  std::vector<changes::Change> changes;
  std::set<std::string> passive;  // Those of the paths that affect only the jobs which open them.
  std::set<std::string> data;     // Those of the passive that are neither documentation nor planned from.

  // Nothing if the change, which is one of these, cannot affect the job.
  std::optional<changes::Why> reach_of(const changes::Change& change, const CodeRecord& record) const;
  const changes::Change* first_to_reach(const CodeRecord& record) const;
};

// Fails if git does not know one of the revisions.
Result<TreeChanges> changes_between(const Comparison& comparison);

// As in a scope's patterns, only `**` crosses folders. One that matches a folder covers all that is in it.
bool is_under_any(const std::vector<std::string>& patterns, std::string_view path);

}  // namespace meshci::operations
