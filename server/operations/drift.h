#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/operations/changes.h"
#include "server/operations/job_records.h"
#include "server/operations/set_up.h"

namespace meshci::operations {

// Says whether a record still holds at the base of a change, which is often a later commit than the record's.
class Drift {
 public:
  // `change` is from the base.
  explicit Drift(Comparison change) : change_(std::move(change)) {}

  // Why the job may now run code that its record lacks, if it may.
  std::optional<SelectionReason> at_base(const JobRecord& record, const SetUp& set_up);
  // The base may have gained an import that is harmless until the change breaks that module. This finds that too, for a
  // job that the change alone does not reach.
  std::optional<SelectionReason> with_change(const JobRecord& record, const SetUp& set_up);

 private:
  std::optional<SelectionReason> until(const std::optional<std::string>& newer, const JobRecord& record,
                                       const SetUp& set_up);
  // Null if git does not have the commit, or too many have been read.
  const TreeChanges* between(const std::string& older, const std::optional<std::string>& newer);

  Comparison change_;
  std::map<std::pair<std::string, std::optional<std::string>>, std::optional<TreeChanges>> known_;
};

}  // namespace meshci::operations
