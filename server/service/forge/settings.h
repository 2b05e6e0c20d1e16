#pragma once

// A served project's `github` or `gitlab` block.

#include <string>
#include <vector>

#include "server/service/config_values.h"

namespace meshci::service {

enum class Provider { github, gitlab };
constexpr auto names_of(Provider) { return name_list("github", "gitlab"); }

// Whose pull requests run, and with which jobs.
struct GateSettings {
  std::string scope;
  std::vector<std::string> trusted;
  bool trusts_writers = false;
};

struct ForgeSettings {
  Provider provider = Provider::github;
  std::string api;
  std::string repository;
  std::string token;
  std::string webhook_secret;
  std::string account;  // The token's owner. If it is empty, the provider is asked.
  GateSettings gate;
};

ForgeSettings read_forge(Provider provider, recipes::Fields fields, OwnFiles& files);

// gate_settings.cpp
GateSettings read_gate(recipes::Fields& fields);

}  // namespace meshci::service
