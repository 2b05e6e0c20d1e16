#pragma once

// A backup is a state directory that holds only the database and the logs.

#include "store/sql/store.h"

namespace meshci::store {

struct Copied {
  std::int64_t pipelines = 0;
  std::int64_t unfinished = 0;
  std::int64_t log_files = 0;
};

// Others may go on writing. The folder must be empty or new, and has its database only once all else is there.
Result<Copied> back_up(const Store& store, const platform::Path& folder);

// The state directory must be empty or new. What was unfinished is written down as cancelled, and nothing is told to
// stop: its jobs may belong to a service that is still running.
Result<Copied> restore(const platform::Path& backup, const platform::Path& state, bool despite_lost_logs, Time now);

}  // namespace meshci::store
