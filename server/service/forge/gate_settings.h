#pragma once

// The keys of a `github` or `gitlab` block that say which pull requests run, and when.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "recipes/fields.h"

namespace meshci::service {

struct TrustedUser {
  std::string name;
  std::optional<std::int64_t> id;  // Without it, the name stands for whoever had it when it was first listed.
};

struct GateSettings {
  std::string scope;
  std::vector<TrustedUser> trusted;
  bool trusts_writers = false;
  bool runs_drafts = false;
  std::string test_command = "/ok to test";
  std::string excuse_command = "/ok to excuse";
  std::optional<std::chrono::seconds> poll_every;
};

GateSettings read_gate(recipes::Fields& fields);

}  // namespace meshci::service
