#pragma once

#include <map>
#include <vector>

#include "common/core/code_record.h"
#include "common/core/incident.h"
#include "store/sql/runs.h"
#include "store/sql/tables.h"

namespace meshci::store {

// The union of the records that an attempt's nodes have sent so far.
struct NodeRecords {
  CodeRecord record;
  std::vector<bool> has_sent;  // By node.
};

// Which runs of the history may give a record.
struct RecordQuery {
  std::string project;
  std::string branch;
  std::string scope;                  // Its runs are preferred to those of other scopes.
  std::optional<std::int64_t> up_to;  // A position.
};

// The code that attempts ran. Attempts that ran the same code share one row.
class CodeRecords : public Tables {
 public:
  // How many of a scope's latest pipelines are searched, and how many of the other scopes'.
  static constexpr int kRecentPipelines = 200;

  std::optional<NodeRecords> so_far(std::int64_t attempt_id) const;
  void set(std::int64_t attempt_id, const NodeRecords& records);  // Part of Attempts::add_batch.

  // Nothing if no node sent one, or it has been pruned. It is incomplete unless every node sent one.
  std::optional<CodeRecord> of_attempt(std::int64_t attempt_id) const;

  struct Found : JobPlace {
    std::int64_t record_id = 0;
  };
  // Each job's latest run that passed with a complete record, on a tree without uncommitted changes.
  std::map<JobKey, Found> latest(const RecordQuery& query, const std::vector<JobKey>& keys) const;
  // Nothing if it has been pruned since.
  std::optional<CodeRecord> find(std::int64_t record_id) const;
};

}  // namespace meshci::store
