#pragma once

// How a pull request's code is kept from the service's power. All of it is the operator's to say.

#include <map>
#include <optional>
#include <set>

#include "server/operations/request.h"

namespace meshci::operations {

constexpr double kPullGpuHours = 100;

struct PullRules {
  std::map<std::string, Isolation> isolation;  // By cluster, where the operator has chosen.
  Isolation planning = Isolation::sandbox;
  Confinement reach;  // The operator's mounts, and what is the service's own.
  std::vector<std::string> pass_env;
  std::set<std::string> secrets;                  // Their names.
  std::optional<std::vector<std::string>> setup;  // In place of a Slurm cluster's own.
  std::optional<double> gpu_hours;
  std::vector<std::string> fetch_from;  // URLs of submodules that they may add, with the service's credentials.
  bool is_set_up = false;               // obstacles_to_pulls found none when the configuration was read.

  double budget_in(const recipes::Project& project, const std::string& scope) const;
};

// What the operator must set up or decide before any pull request runs. Each message fits in a commit's status.
std::vector<InputError> obstacles_to_pulls(const PullRules& rules, const recipes::Project& project);

// A warning for each mount that pull requests' containers go without.
std::vector<InputError> mounts_left_out(const PullRules& rules, const recipes::Project& project);

// The mirror also holds the commits of forks. One that is on no branch or tag is a pull request's, whoever asks for it.
bool is_of_a_pull_request(const Request& request, const std::string& commit);

// Plans a pull request's tree, and gives the project clusters whose jobs are confined.
Result<Planned> plan_confined(const Request& request, recipes::Project project);

// Those of the request's secrets that jobs on these clusters may have.
Variables secrets_for(const Request& request, const std::vector<Cluster>& clusters);

}  // namespace meshci::operations
