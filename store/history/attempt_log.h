#pragma once

#include "common/logs/log_file.h"
#include "store/sql/store.h"

namespace meshci::history {

// Visits every line of an attempt's stored log, in order. Throws EnvironmentError if the log is gone or damaged.
inline void read_log(const store::Store& store, const Attempt& attempt, const logs::LineVisitor& visit) {
  for (const LogFrame& frame : store.attempts.frames_of(attempt.id))
    logs::read_frame(store.state().log(attempt.key), frame, visit);
}

}  // namespace meshci::history
