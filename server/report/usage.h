#pragma once

// What the agents measured of a job.

#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/core/metrics.h"
#include "server/report/text.h"

namespace meshci::report {

// What the job's steps say. Failing that, what was measured, marked as such: "61.2 (GPU)", "3.1 (host)".
std::string peak_memory_text(const Metrics& metrics);

// Each event holds a Sample.
std::string samples_text(const std::vector<Event>& samples, Style style);

}  // namespace meshci::report
