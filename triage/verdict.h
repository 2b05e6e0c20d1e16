#pragma once

// The last stage, and the way into this folder: it weighs the ranks' failures against each other.

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "core/diagnosis.h"
#include "core/event.h"
#include "core/finding.h"
#include "logs/lines.h"

namespace meshci::triage {

// What is known of a failed attempt besides its log.
struct Circumstances {
  int nodes = 1;
  int ranks_per_node = 1;
  std::chrono::seconds time_limit{0};
  std::vector<Event> events;    // Less the output.
  std::vector<int> lost_nodes;  // Their agents ended without a last event.
  std::string lost_detail;      // What those agents said, if anything.
  std::vector<Finding> findings;
};

// Gives every line of the log, in order, to its visitor.
using LogSource = std::function<void(const logs::LineVisitor&)>;

Diagnosis diagnose(const Circumstances& circumstances, const LogSource& log);

}  // namespace meshci::triage
