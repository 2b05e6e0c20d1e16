#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/core/names.h"

namespace meshci {

enum class TriggerKind { api, schedule, pull_request };
constexpr auto names_of(TriggerKind) { return name_list("api", "schedule", "pull_request"); }

// Why the service started a pipeline.
struct Trigger {
  TriggerKind kind = TriggerKind::api;
  std::string by;  // A token's name, a cron expression, or whoever vouched for a commit.
  std::optional<std::int64_t> pull_request;
  std::string pull_branch;  // The one that is to be merged. The pipeline's own is the base.
  std::optional<std::int64_t> retry_of;

  // These two are no part of the JSON form.
  std::optional<std::string> key;  // No two pipelines have the same.
  std::string fingerprint;         // Of what was asked for under that key.
};

}  // namespace meshci
