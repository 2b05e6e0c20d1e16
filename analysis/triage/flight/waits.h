#pragma once

// Compares the ranks' dumps to find who waits for whom.

#include <map>
#include <vector>

#include "analysis/triage/flight/dump.h"
#include "common/core/diagnosis.h"

namespace meshci::triage::flight {

using Dumps = std::map<int, Dump>;  // By global rank.

// Why a rank keeps others waiting.
enum class Delay {
  absent,      // It has not issued the operation.
  unrecorded,  // Its dump has nothing left of the group.
  no_dump,
  queued,     // It has issued the operation, behind another that is pending.
  unstarted,  // The operation is next on its GPU, and has begun only on the others.
};

// The ranks that issued one operation with the same name and sizes.
struct CallVariant {
  const Operation* operation = nullptr;  // The first rank's.
  std::vector<int> ranks;
};

// An operation that is the oldest pending one of some ranks. Whatever they issued after it waits for it.
struct Wait {
  const Operation* operation = nullptr;  // The first waiter's.
  std::vector<int> waiters;
  std::map<int, Delay> blockers;
  std::vector<CallVariant> variants;  // The largest comes first. More than one is a mismatch.
  bool overtaken = false;             // Peers have finished it, so it waits for nobody.
  bool peers_unknown = false;         // The dumps do not say who takes part.
};

// The waits point into `dumps`, and come in order of their lowest rank.
std::vector<Wait> waits_in(const Dumps& dumps);

// blame.cpp
// Follows the waits to the ranks that wait for nobody, and describes what the dumps show of those ranks.
Diagnosis blame(const Dumps& dumps);

}  // namespace meshci::triage::flight
