#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/core/code_record.h"
#include "common/core/environment.h"
#include "common/core/names.h"
#include "common/core/observations.h"
#include "common/core/time.h"

namespace meshci {

// How a process ended.
struct ExitStatus {
  int code = 0;
  int signal = 0;  // Not 0 if a signal killed it.

  bool ok() const { return code == 0 && signal == 0; }
};

enum class StopReason { time_limit, cancelled, peer_failed, agent_signalled, stalled };
constexpr auto names_of(StopReason) {
  return name_list("time_limit", "cancelled", "peer_failed", "agent_signalled", "stalled");
}

// In the events below `rank` is empty for a process that stands for its whole node, such as torchrun.

struct ProcessStarted {
  std::optional<int> rank;
  int pid = 0;
};

struct Output {
  std::optional<int> rank;
  std::string lines;  // Whole lines, each ending in a newline.
};

struct ProcessExited {
  std::optional<int> rank;
  ExitStatus status;
  bool stopped = false;                // The agent had already signalled it.
  std::optional<double> peak_mem_gib;  // The highest of the process and the children that it waited for.
};

// The agent begins to signal ranks that are still running.
struct Stopping {
  StopReason reason = StopReason::cancelled;
};

// The kernel's count of out-of-memory kills on this machine went up. It does not say who was killed.
struct OomKill {};

// The agent could not do its work.
struct AgentFailed {
  std::string message;
  std::string advice;  // If it is empty, triage gives its default advice.
};

// The agent gave up waiting for other nodes' agents, and so started no rank.
struct PeersAbsent {
  std::vector<int> nodes;  // Ascending.
  std::chrono::seconds waited{0};
  bool timed_out = false;  // Otherwise the attempt was stopped first.
};

// A node's last event. Without it the node was lost.
struct NodeFinished {
  int strays_killed = 0;           // Processes that outlived their ranks.
  std::int64_t bytes_dropped = 0;  // Output that a stuck spool could not take.
};

using Fact = std::variant<ProcessStarted, Output, ProcessExited, Stopping, OomKill, AgentFailed, NodeFinished, Sample,
                          Busy, RankState, Answered, Environment, PeersAbsent, CodeRecord>;

// In the order of Fact's alternatives.
enum class EventKind {
  process_started,
  output,
  process_exited,
  stopping,
  oom_kill,
  agent_failed,
  node_finished,
  sample,
  busy,
  rank_state,
  answered,
  environment,
  peers_absent,
  code_record
};
constexpr auto names_of(EventKind) {
  return name_list("process_started", "output", "process_exited", "stopping", "oom_kill", "agent_failed",
                   "node_finished", "sample", "busy", "rank_state", "answered", "environment", "peers_absent",
                   "code_record");
}
static_assert(names_of(EventKind{}).size() == std::variant_size_v<Fact>);

// One numbered fact from one node.
struct Event {
  int node = 0;
  std::int64_t number = 0;  // From 1 on each node.
  Time time;                // By that node's clock.
  Fact fact;
  std::int64_t log_line = 0;  // Once stored: the line of the attempt's log that tells of it, or 0.

  EventKind kind() const { return static_cast<EventKind>(fact.index()); }
};

}  // namespace meshci
