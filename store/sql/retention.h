#pragma once

#include <vector>

#include "store/sql/tables.h"

namespace meshci::store {

// Which of the pipelines that have ended still have which of their files.
class Retention : public Tables {
 public:
  // A snapshot is old unless it is of the latest failure of its project, scope and purpose, and ended since `before`.
  std::vector<std::int64_t> with_old_snapshots(Time before) const;
  // These two return pipelines that ended before the time. `only_served` leaves out what the service did not start.
  std::vector<std::int64_t> with_old_files(Time before, bool only_served) const;
  std::vector<std::int64_t> with_old_logs(Time before) const;
  bool knows_key(const std::string& pipeline_key) const;

  void mark_snapshots_removed(const std::vector<std::int64_t>& pipeline_ids) const;
  void mark_files_removed(std::int64_t pipeline_id) const;
  void forget_logs(std::int64_t pipeline_id) const;
};

}  // namespace meshci::store
