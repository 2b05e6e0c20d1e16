#pragma once

// A pipeline's files in a cluster's work_dir:
//
//   <pipeline key>/checkout/        the snapshot of the tree, of which each attempt gets a copy
//                  attempts/<key>/  an attempt's files while it lasts: see AttemptDir
//                  jobs/, output/   what is kept of it: see job_folders.h
//                  bin/             for a remote engine, a copy of ci-agent and meshci-probe
//                  origin.json      see Origin
//                  variables.json   the caller's environment, which may hold tokens and so is not in the database
//                  secrets.json     the service's secrets that this pipeline is allowed

#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "scheduler/executors/executor.h"
#include "store/sql/state_dir.h"

namespace meshci::workspace {

// Returns the paths that the snapshot left out. Leaves nothing behind if it fails.
Result<std::vector<std::string>> create_workspaces(const store::StateDir& state, const Pipeline& pipeline,
                                                   const std::vector<std::string>& linked,
                                                   const Variables& secrets = {});

// Notes in those workspaces where the user's own tree is, so that jobs can be kept from importing its code.
void save_origin(const store::StateDir& state, const Pipeline& pipeline, const platform::Path& tree);

// The values to mask in the job's output: the service's secrets, and the tokens among what it inherits.
std::vector<std::string> secrets_of(const store::StateDir& state, const Pipeline& pipeline, const Job& job);

// Keeps what jobs wrote, and the snapshot too if one of them failed.
void tidy_workspaces(const store::StateDir& state, const Pipeline& pipeline);

// Removes the snapshot of a pipeline that has ended, and the workspace too if it holds nothing else.
void remove_snapshot_in(const platform::Path& workspace);

// The directory of the job's last attempt.
AttemptDir attempt_dir(const store::StateDir& state, const Pipeline& pipeline, const Job& job);

// Removes that directory, less what the attempt added to its tree.
void clear_last_attempt(const store::StateDir& state, const Pipeline& pipeline, const Job& job);

// The job's last attempt, in its executor's terms.
executors::Allocation allocation_of(const store::StateDir& state, const Pipeline& pipeline, const Job& job);
executors::Order order_of(const store::StateDir& state, const Pipeline& pipeline, const Job& job);

// Fills that directory with what its agents need, unless that has been done. On a local cluster this copies the
// tree, and so is slow. `programs` is the folder that holds meshci-probe.
void write_launch(const store::StateDir& state, const Pipeline& pipeline, const Job& job, const Work& work,
                  const platform::Path& programs);

}  // namespace meshci::workspace
