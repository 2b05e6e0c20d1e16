#pragma once

#include <optional>
#include <vector>

#include "common/core/history.h"
#include "common/core/pipeline.h"
#include "store/sql/database.h"
#include "store/sql/tables.h"

namespace meshci::store {

// The history of one branch, project and scope. What is unset does not matter.
struct Line {
  std::optional<std::string> branch;
  std::optional<std::string> project;
  std::optional<std::string> scope;
};

// Whether runs with uncommitted changes are meant too.
enum class Dirty { counted, left_out };

// Says which pipeline is meant. The past is what the view `history` holds: see schema.cpp.
class Timeline : public Tables {
 public:
  std::optional<std::int64_t> last_pipeline() const;  // Bisections' pipelines do not count.
  // Returns the newest pipeline in the history of the branch that was run last. It may be running.
  std::optional<std::int64_t> latest_run(const Line& line, Dirty dirty = Dirty::counted) const;
  // Returns the newest that ended. A run of a whole scope comes first, then one that was not cancelled, so that
  // someone's experiment does not stand for the night.
  std::optional<std::int64_t> latest_night(const Line& line) const;
  // As that, among those of the same line as `like` that began in the 24 hours from `start`.
  std::optional<std::int64_t> night_of_day(const PipelineHeader& like, Time start) const;
  // For each commit whose hash begins so, its run that ended. The line's scope and branch are only preferred.
  std::vector<Milestone> nights_at(const std::string& hash, const Line& line) const;
  // Returns the position after which things are new in the pipeline's report. For a night, that is the night before.
  std::int64_t news_since(const PipelineHeader& pipeline) const;
  // The last pipeline before the next run of this one's branch and scope, if there has been a next.
  std::optional<std::int64_t> last_before_next_run(const PipelineHeader& pipeline) const;
  Milestone milestone(std::int64_t pipeline_id) const;
  std::map<std::int64_t, Milestone> milestones_of(const std::vector<Series>& all) const;
  // The commit at which the scope last ran to its end.
  std::optional<std::string> last_commit(const std::string& project, const std::string& scope) const;
  // How many nights this branch has had after a pipeline.
  int nights_since(const std::string& project, const std::string& scope, const std::string& branch,
                   std::int64_t pipeline_id) const;
};

// position.cpp: Where a new pipeline belongs among those of its project and branch. Their positions count from 1
// without gaps, in the order of their commits, and at one commit in the order in which they were made.

struct Slot {
  std::optional<std::int64_t> before;  // The first run of a later commit. With none, the new pipeline comes last.
  std::optional<Time> committed_at;
};

// It asks git, so call it before the transaction that stores the pipeline.
Slot find_slot(const Database& database, const PipelineHeader& pipeline);

// Gives the stored pipeline `id` its position, and moves those after it up by one.
void take_slot(const Database& database, const PipelineHeader& pipeline, std::int64_t id, const Slot& slot);

}  // namespace meshci::store
