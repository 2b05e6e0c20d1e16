#pragma once

#include <map>
#include <vector>

#include "store/sql/timeline.h"

namespace meshci::store {

// What is unset does not matter.
struct PipelineFilter {
  Line line;
  std::optional<std::string> status;
  std::optional<std::string> purpose;
  std::optional<std::string> commit;
  std::optional<std::int64_t> pull_request;
};

struct JobFilter {
  std::optional<std::string> status;
  std::optional<std::string> owner;
  std::optional<std::string> cluster;
  std::optional<std::string> category;
  std::optional<std::string> signature;  // Of any attempt.
};

// A pipeline or one of its jobs has a new status.
struct FeedItem {
  std::int64_t id = 0;
  std::int64_t pipeline = 0;
  std::optional<std::string> job;
  std::string status;
  Time time;
};

// Questions that must stay cheap however much is stored. Each reads indices, or one page of rows.
class Listings : public Tables {
 public:
  std::vector<std::int64_t> pipelines(const PipelineFilter& filter, std::int64_t before,
                                      int limit) const;  // Newest first.
  std::vector<std::int64_t> jobs(std::int64_t pipeline_id, const JobFilter& filter, std::int64_t after,
                                 int limit) const;
  std::map<JobStatus, int> job_counts(std::int64_t pipeline_id) const;
  std::map<JobStatus, int> running_job_counts() const;  // These are the jobs of all running pipelines.

  // How a job stands, and its attempts' ids and keys in order.
  struct Attempts {
    JobStatus status = JobStatus::queued;
    std::vector<std::pair<std::int64_t, std::string>> all;
  };
  Attempts attempts_of(std::int64_t job_id) const;
  std::int64_t lines_of(std::int64_t attempt_id) const;  // Of its log, so far.

  std::vector<FeedItem> feed(std::int64_t after, int limit) const;
  std::pair<std::int64_t, std::int64_t> feed_span() const;  // The last id that is forgotten, and the last of all.

  // While this stays the same, so does every document of a pipeline that has ended.
  std::int64_t edition() const { return database_.integer("SELECT edition FROM service"); }
};

}  // namespace meshci::store
