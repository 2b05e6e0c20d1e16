#pragma once

// Plans a scope, and makes a pipeline of it. The caller stores that pipeline, and attends it until it ends.

#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

// Plans the request's commit, or without one the tree as it is. Warns of each ci.time that the job's earlier passes
// show to be too tight or far too long. Only a commit needs a store: without one, nothing is known of earlier passes.
Result<Planned> plan(const Request& request, const store::Store* store);

Result<Prepared> start(const Request& request, const store::Store& store, Time now);
// For a caller that has called `plan` already.
Result<Prepared> start(const Request& request, Planned planned, const store::Store& store, Time now);

// The request that runs an ended pipeline's jobs again, at its commit and with its limits. `request` is for that
// pipeline's tree and scope. If it names no jobs, those that did not pass are meant.
Result<Request> retry(Request request, const Pipeline& old, const store::Store& store);

// trials.cpp: Jobs that are turned off or in quarantine: when they are tried again, and when they count as fixed.

// Says which of them this run tries, and adds the recipes with a known issue that are among those. A run of chosen
// jobs, or of uncommitted changes, has no trials: there what is in quarantine simply runs.
void choose_trials(const Request& request, Planned& planned, const store::Store& store, Time now);

}  // namespace meshci::operations
