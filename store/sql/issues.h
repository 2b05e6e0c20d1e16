#pragma once

#include <optional>
#include <vector>

#include "common/core/incident.h"
#include "store/sql/tables.h"

namespace meshci::store {

// The issue of one fault on one branch, from when the service has decided to file it.
struct TrackedIssue {
  std::int64_t id = 0;
  std::string project;
  std::string branch;
  std::string marker;  // It is in the issue's text, so that an issue whose answer was lost is found again.

  bool is_failing = true;
  std::int64_t last_pipeline = 0;  // The last in which it is known to have failed.
  Time opened_at;                  // When it was last to be filed or reopened.

  std::optional<Time> asked_at;  // When the provider was last asked to file it.
  std::int64_t provider_id = 0;  // Unlike its number, this is the same for no two issues of a provider.
  std::optional<IssueLink> link;
};

// An issue has failures, and stands for whichever signatures those have now. So it follows them through a retriage.
class Issues : public Tables {
 public:
  std::int64_t add(const TrackedIssue& issue) const;
  void add_failure(std::int64_t id, std::int64_t attempt_id, const std::string& signature) const;

  // These three write different columns, since what is decided and what is sent are on different threads.
  void update_course(const TrackedIssue& issue) const;
  void mark_asked(std::int64_t id, Time now) const;
  void mark_filed(std::int64_t id, std::int64_t provider_id, const IssueLink& link) const;

  TrackedIssue get(std::int64_t id) const;
  // If a retriage has joined several, it returns the oldest of those that are failing.
  std::optional<TrackedIssue> find(const std::string& project, const std::string& branch,
                                   const std::string& signature) const;
  std::vector<TrackedIssue> failing(const std::string& project, const std::string& branch) const;
  bool covers(std::int64_t id, const std::string& signature) const;
  bool knows(const std::string& project, std::int64_t provider_id) const;
  int opened_since(const std::string& project, Time time) const;
};

}  // namespace meshci::store
