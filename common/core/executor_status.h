#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/core/engine.h"
#include "common/core/time.h"

namespace meshci {

enum class Presence {
  unknown,    // The executor could not be asked, which never means that the attempt is gone.
  absent,     // It was asked, and has no record of it.
  pending,    // Waiting for nodes.
  running,    // Holding nodes.
  ending,     // The engine is cleaning up after it, and has not yet said how it ended.
  ended,      // Its agents have written all that they ever will.
  withdrawn,  // meshci claimed the attempt itself, so its command can never start.
};

// What an executor saw of one attempt. An engine without a queue gives only the first two fields.
struct ExecutorStatus {
  Presence presence = Presence::unknown;
  std::vector<int> live_nodes;  // While it runs: those whose agents are not known to have ended. Ascending.

  std::optional<std::int64_t> job_id;
  std::string state;  // In the engine's own word. It is stored and shown, and only the executor interprets it.
  EndReason end_reason = EndReason::unknown;
  std::string reason;        // Why it is pending, why nothing is known, or why it may still be queued though withdrawn.
  bool is_hopeless = false;  // Waiting does not cure that reason.
  bool lacks_nodes = false;  // That reason is that the nodes which it needs are out of service.
  std::optional<Time> claimed_at;        // When its batch script began, by that node's clock.
  std::vector<std::string> hosts;        // In node-rank order.
  std::vector<FaultyHost> faulty_hosts;  // Those that ended it.
  std::string driver_version;

  bool operator==(const ExecutorStatus&) const = default;
};

}  // namespace meshci
