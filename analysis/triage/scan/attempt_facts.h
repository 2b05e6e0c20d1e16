#pragma once

// What a pipeline knows of a failed attempt besides its log, and how that becomes clues like the log's own.

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/triage/scan/settings.h"
#include "common/core/diagnosis.h"
#include "common/core/engine.h"
#include "common/core/event.h"
#include "common/core/finding.h"
#include "common/logs/lines.h"

namespace meshci::triage {

// A line of one node's kernel log, from the time of the attempt.
struct KernelMessage {
  int node = 0;
  Time time;
  std::string text;
};

// What the agents found when a job was stopped for making no progress.
struct Stall {
  std::vector<int> ranks;  // The ranks that the others wait for, sorted. It is empty if that cannot be told.
  std::string summary;
  std::vector<Evidence> evidence;
};

struct AttemptFacts {
  int nodes = 1;
  int ranks_per_node = 1;
  std::chrono::seconds time_limit{0};
  std::vector<Event> events;    // All events except output.
  std::vector<int> lost_nodes;  // Their agents ended without a last event.
  std::string lost_detail;      // What those agents said, if anything.
  std::vector<Finding> findings;
  std::vector<std::string> hosts;  // In node-rank order.
  JobEnding ending;                // As its engine reported it.
  std::vector<KernelMessage> kernel_messages;
  std::optional<Stall> stall;
  std::optional<Diagnosis> flight_recorder;  // What the ranks' dumps say.
  std::string job;                           // Any text that is the same for this job each night, and for no other.
  Settings settings;
};

// A LogSource passes every line of the log, in order, to its visitor.
using LogSource = std::function<void(const logs::LineVisitor&)>;

class RuleBook;
struct ScannedLog;
ScannedLog scan_attempt(const AttemptFacts& facts, const LogSource& log, const RuleBook& rules);

}  // namespace meshci::triage
