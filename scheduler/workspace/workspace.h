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

#include <vector>

#include "common/core/cluster.h"
#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "common/core/recipe.h"
#include "scheduler/executors/executor.h"
#include "store/sql/state_dir.h"
#include "store/sql/store.h"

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
void tidy_workspace(const platform::Path& work_dir, const Pipeline& pipeline);
void tidy_workspaces(const store::StateDir& state, const Pipeline& pipeline);
bool is_untidy(const platform::Path& workspace);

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

// variables.cpp
// What a job inherits of the caller's environment: what programs need to run, and what the cluster's `pass_env` names.
// Everything else, tokens above all, stays out of jobs and so out of their logs. A pull request gets no token that
// `pass_env` does not name, even one such as TORCH_HUB_TOKEN.
Variables inherited_variables(const Variables& caller, const Cluster& cluster);

// Whether a variable names a proxy, or the certificate authorities to trust.
bool is_for_network(const std::string& name);

// The files and folders of certificate authorities that these variables name.
std::vector<std::string> ca_paths_in(const Variables& variables);

}  // namespace meshci::workspace
