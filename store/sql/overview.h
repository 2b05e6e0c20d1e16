#pragma once

#include <map>
#include <set>
#include <vector>

#include "store/sql/timeline.h"

namespace meshci::store {

// A project's scope on one branch.
struct Branch {
  std::string project;
  std::string scope;
  std::string branch;
  std::int64_t latest = 0;  // A pipeline, which may be running.
};

struct JobInShort {
  std::int64_t id = 0;
  std::string name;
  JobKey key;
  JobStatus status = JobStatus::queued;
  std::optional<Category> cause;  // Of its last attempt that failed.
};

struct ExcusedJob {
  std::int64_t id = 0;
  JobStatus status = JobStatus::failed;
  Excused why = Excused::allowed;
};

struct HostFailure {
  std::int64_t pipeline = 0;
  std::string job;
  int attempt = 0;
  Time time;
  Category category = Category::unknown;
  std::string summary;
  bool is_host_fault = false;
};

struct HostRecord {
  std::string cluster;
  std::string host;
  int attempts = 0;
  int failed = 0;                       // Wherever the failure arose.
  std::vector<HostFailure> arose_here;  // Newest first.
  std::optional<Exclusion> exclusion;

  double rate() const { return attempts == 0 ? 0 : static_cast<double>(arose_here.size()) / attempts; }
};

// Many jobs or hosts across many nights, without reading their wide rows.
class Overview : public Tables {
 public:
  std::vector<Branch> branches() const;  // Those with a regular pipeline, the latest first.
  // This pipeline, and the runs of the whole scope before it on its branch. Newest first.
  std::vector<std::int64_t> nights_up_to(const PipelineHeader& pipeline, int limit) const;
  std::vector<JobInShort> jobs_of(std::int64_t pipeline_id) const;
  // It reads only the jobs that are broken, and whole only those of them that have a quarantine.
  std::vector<ExcusedJob> excused_in(const PipelineHeader& pipeline) const;
  std::pair<std::string, std::string> owner_and_stage(std::int64_t job_id) const;
  // The jobs of a project that have a diagnosed attempt.
  std::set<JobKey> ever_failed(const std::string& project) const;

  // The hosts on which most failures arose come first, and of those the ones with the highest rate.
  std::vector<HostRecord> hosts(const std::string& project, const std::optional<std::string>& cluster, Time since,
                                Time now) const;
};

}  // namespace meshci::store
