#pragma once

// The documents of an attempt's log.

#include "server/report/documents.h"

namespace meshci::report {

// The matching lines in the part of a log that one request scanned.
struct LogCount {
  std::int64_t matches = 0;
  std::optional<std::int64_t> last_match;
  std::int64_t next_line = 1;  // The first that was not scanned. A log that grows is counted on from there.
  bool has_more = false;
};

}  // namespace meshci::report
