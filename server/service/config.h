#pragma once

// What the operator has set. Nothing here comes from a commit under test.

#include <chrono>
#include <memory>

#include "recipes/cron.h"
#include "recipes/fields.h"
#include "server/operations/export.h"
#include "server/operations/pull_rules.h"
#include "server/operations/request.h"
#include "server/service/forge/settings.h"
#include "server/service/issues/settings.h"

namespace meshci::service {

struct Schedule {
  std::string scope;
  std::string branch;  // Empty for the one that a tree has checked out.
  std::string expression;
  std::string zone;
  bool skips_unchanged = false;
  recipes::Cron cron;
};

enum class Channel { slack, webhook, email };
constexpr auto names_of(Channel) { return name_list("slack", "webhook", "email"); }

struct Receiver {
  Channel channel = Channel::webhook;
  std::string address;

  // A webhook's address is a secret, so this stands for it in the store and the log.
  std::string id() const;
};

struct Secret {
  std::string name;
  std::string value;
  std::vector<std::string> scopes;  // Empty for all.
  bool reaches_pull_requests = false;
};

struct ServedProject {
  std::string name;
  std::string git;      // A URL, or empty for a tree of this machine.
  platform::Path tree;  // With `git`, this is the mirror.
  std::string project_file;
  std::string branch;
  std::shared_ptr<const recipes::Project> settled;
  std::vector<Schedule> schedules;
  std::optional<ForgeSettings> forge;
  std::optional<IssueSettings> issues;
  std::vector<Receiver> team;
  std::map<std::string, std::vector<Receiver>> owners;
  std::vector<Secret> secrets;
  // These two are set with `git`.
  std::shared_ptr<const operations::PullRules> pull_rules;
  std::shared_ptr<const operations::Mirror> mirror;

  std::string key_of(const Schedule& schedule) const;
  operations::Request request_for(const std::string& scope, Purpose purpose) const;
};

struct Smtp {
  std::string url;
  std::string from;
  std::string user;
  std::string password;
  bool needs_tls = true;
  std::string ca_file;
};

struct Limits {
  int connections = 4096;
  std::size_t body_bytes = 1 << 20;
  std::chrono::seconds idle{30};
  int failed_logins = 20;  // In a minute, from one address.
};

struct Config {
  std::string listen = "127.0.0.1:8080";
  std::string url;  // The address at which users reach the service.
  bool is_public = false;
  bool has_public_badges = false;
  double min_free_gib = 0.5;
  int files_days = 14;
  std::optional<int> logs_days;
  Limits limits;
  std::string ca_file;  // All the authorities to trust. Empty for the system's.
  std::optional<Smtp> smtp;
  std::map<std::string, ServedProject> projects;
  std::vector<InputError> warnings;
  std::vector<std::string> without_pull_requests;  // Projects that cannot run any yet. The warnings say why.

  const ServedProject* project(const std::string& name) const;
};

// What `meshci serve` was given. A flag wins over the file.
struct ConfigSource {
  std::string file;
  std::vector<std::string> trees;
  std::string listen;
  bool is_public = false;
};

// Also makes the mirrors' folders. It fetches nothing.
Result<Config> load_config(const ConfigSource& source, const store::StateDir& state);

// mirror.cpp: What the service's file says about a project's mirror, and about the servers to trust.

// Returns a file with the system's authorities and those of `ca_file`. It is empty if there is no such key.
std::string read_ca_file(recipes::Fields& fields, const OwnFiles& files, const store::StateDir& state);

// `fields` are the project's. It may add to the warnings.
std::shared_ptr<const operations::Mirror> read_mirror(recipes::Fields& fields, const ServedProject& project,
                                                      Config& config);

// pulls/block.cpp: A served project's `pull_requests` block.

operations::PullRules read_pull_block(recipes::Fields fields, const ServedProject& project);

// Adds what no pull request may see: the state directory, `files`, every work_dir, and the account's credentials.
void hide_the_service(const Config& config, const store::StateDir& state, const std::vector<std::string>& files,
                      Confinement& reach);

}  // namespace meshci::service
