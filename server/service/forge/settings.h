#pragma once

// A served project's `github` or `gitlab` block.

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "server/service/config_values.h"
#include "server/service/forge/gate_settings.h"

namespace meshci::service {

enum class Provider { github, gitlab };
constexpr auto names_of(Provider) { return name_list("github", "gitlab"); }

class GithubApp;

// What deliveries and redirects have shown.
struct SeenOfRepository {
  std::atomic<std::int64_t> repository_id = 0;  // A rename keeps it.
  std::atomic<bool> is_renamed = false;
};

struct ForgeSettings {
  Provider provider = Provider::github;
  std::string api;
  std::string repository;
  std::string token;  // Empty with an App.
  std::shared_ptr<GithubApp> app;
  std::string webhook_secret;
  std::string account;  // The token's owner. If it is empty, the provider is asked.
  GateSettings gate;
  std::string ca_file;
  std::shared_ptr<SeenOfRepository> seen = std::make_shared<SeenOfRepository>();
};

ForgeSettings read_forge(Provider provider, recipes::Fields fields, OwnFiles& files);

}  // namespace meshci::service
