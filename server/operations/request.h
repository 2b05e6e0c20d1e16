#pragma once

// From what a user asks for, to a plan and then to a pipeline that is ready to be stored.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/core/error.h"
#include "common/core/pipeline.h"
#include "common/core/plan.h"
#include "recipes/project.h"
#include "store/sql/state_dir.h"

namespace meshci::operations {

class ExportFolder;
struct Mirror;
struct PullRules;

struct Request {
  std::string tree;
  std::string project_file;  // Empty for the tree's own.
  std::string scope;
  std::string cluster;                       // Empty to route each job by its tag.
  std::optional<std::string> branch;         // Whose history it joins, in place of the one that is checked out.
  std::vector<std::string> jobs;             // Names or patterns; empty for all.
  std::optional<std::string> changed_since;  // A revision.
  bool strict = false;
  bool rehearse = false;
  bool with_quarantined = false;
  // Each replaces the scope's own.
  std::optional<int> retries;
  std::optional<int> hold_after;
  std::optional<double> gpu_hours;
  Purpose purpose = Purpose::regular;

  std::optional<std::string> commit;  // A full hash, in place of the tree as it is.

  // The rest is for the service.
  std::optional<Trigger> trigger;
  std::shared_ptr<const recipes::Project> served_project;  // As the operator's files were when they were last read.
  Variables secrets;
  std::shared_ptr<const PullRules> pull_rules;  // Set if the project takes pull requests.
  std::shared_ptr<const Mirror> mirror;         // Set if `tree` is one.
};

// What the planning of a pull request may reach.
struct PlanningSandbox {
  Confinement confinement;
  Variables variables;
};

struct Planned {
  recipes::Project project;
  Plan plan;
  // Of the jobs that are turned off or in quarantine: see choose_trials.
  std::set<std::string> on_trial;
  std::map<std::string, std::string> sitting_out;  // Why, by name.
  std::shared_ptr<const ExportFolder> exported;    // For a commit: its files, which are removed with the plan.
  std::vector<InputError> warnings;                // Of what those files lack.
  std::optional<PlanningSandbox> sandbox;
};

Result<recipes::Project> load_project(const Request& request);

// These two leave `changed_since` to `plan`, which has the store.
Result<Planned> plan_request(const Request& request);
Result<Planned> plan_project(const Request& request, recipes::Project project);

Source source_of(const Request& request, const recipes::Project& project);
Policy policy_of(const Request& request, const recipes::Project& project);

// Fails if there is nothing to run, or nowhere that this program can run it.
Result<void> check_runnable(const Request& request, const Planned& planned);

// Fails if the commands of a cluster's engine are not on PATH.
Result<void> check_commands(const std::vector<Cluster>& clusters);

struct Prepared {
  NewPipeline pipeline;
  std::vector<InputError> warnings;
};

// Takes the snapshot of the tree, and of the caller's environment, that the pipeline's jobs will use.
Result<Prepared> prepare_pipeline(const Request& request, Planned planned, const store::StateDir& state, Time now);

// Adds those that are not there yet. The trees of several commits mostly lack the same.
void add_new_warnings(std::vector<InputError>& warnings, const std::vector<InputError>& more);

// goldens.cpp
// Finds each job's golden file and reads it now, since a job can write to its checkout. One that is unfit fails the
// job, and does not block it: it has to run for `golden accept` to have anything to replace it with.
void read_goldens(Plan& plan, const recipes::Project& project);

}  // namespace meshci::operations
