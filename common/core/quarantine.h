#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/core/job_key.h"
#include "common/core/time.h"

namespace meshci {

// One known failure of one job, which does not turn a pipeline red. It holds on every branch.
struct Quarantine {
  std::int64_t id = 0;
  std::string project;
  std::string job;
  JobKey key;
  std::int64_t attempt_id = 0;  // It covers this attempt's signature, even after a retriage changes that.
  std::int64_t job_id = 0;      // That attempt's job. Only runs on that job's branch can show a fix.
  std::string branch;
  std::string signature;
  std::string summary;
  std::string reason;
  std::string link;
  std::string owner;
  int every = 1;  // The job is tried in one run of this many.
  Time created_at;
  Time expires_at;
  std::optional<Time> lifted_at;

  const char* status_at(Time time) const {
    return lifted_at && lifted_at < expires_at ? "lifted" : time >= expires_at ? "expired" : "active";
  }
  bool holds_at(Time time) const {
    return time >= created_at && time < expires_at && !(lifted_at && time >= *lifted_at);
  }
};

}  // namespace meshci
