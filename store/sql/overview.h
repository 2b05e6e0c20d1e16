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

struct HostFailure {
  std::int64_t pipeline = 0;
  std::string job;
  int attempt = 0;
  Time time;
  Category category = Category::unknown;
  std::string summary;
};

struct HostRecord {
  int attempts = 0;
  int failed = 0;                   // For whatever reason.
  std::vector<HostFailure> blamed;  // The failures that arose on it, newest first.
  std::optional<Exclusion> exclusion;
};

// Many jobs or hosts across many nights, without reading their wide rows.
class Overview : public Tables {
 public:
  std::vector<Branch> branches() const;  // Those with a regular pipeline, the latest first.
  // This pipeline, and the runs of the whole scope before it on its branch. Newest first.
  std::vector<std::int64_t> nights_up_to(const PipelineHeader& pipeline, int limit) const;
  std::vector<JobInShort> jobs_of(std::int64_t pipeline_id) const;
  std::pair<std::string, std::string> owner_and_stage(std::int64_t job_id) const;
  // The jobs of a project that have a diagnosed attempt.
  std::set<JobKey> ever_failed(const std::string& project) const;

  // By cluster and host.
  using Hosts = std::map<std::pair<std::string, std::string>, HostRecord>;
  Hosts hosts(const std::string& project, Time since, Time now) const;
};

}  // namespace meshci::store
