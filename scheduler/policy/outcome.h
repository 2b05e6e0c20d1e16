#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/core/pipeline.h"

namespace meshci::policy {

// Of the first `nodes`, those whose agents have not said that they finished.
std::vector<int> unfinished_nodes(const std::vector<Event>& events, int nodes);

// How an attempt ended, once none of its agents is alive. `ordered` is the stop that the driver gave it, if any.
AttemptStatus outcome_of(const std::vector<Event>& events, int nodes, const std::vector<Finding>& findings,
                         std::optional<StopReason> ordered);

// Slurm's word for how the attempt ended, or nothing if it has not said. A cancel of meshci's own is never stored.
std::string slurm_verdict(const Attempt& attempt);

// Whether that verdict is one by which Slurm, or someone through it, cut the job short.
bool is_cut_short(const std::string& verdict);

// The outcome once Slurm has been heard too. A trainer may answer SIGTERM by saving and exiting 0, which is no pass.
AttemptStatus outcome_under(const std::string& verdict, AttemptStatus by_agents);

// Slurm signals ranks and agents together, so an agent can see a rank die before it knows that they are being stopped.
void excuse_signalled_exits(const std::string& verdict, std::vector<Event>& events);

}  // namespace meshci::policy
