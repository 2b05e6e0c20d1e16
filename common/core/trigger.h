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
  std::string pull_branch;  // The branch that is to be merged. The pipeline's own branch is the base.
  std::string pull_head;    // The commit that gets the status.
  std::string merged_with;  // The base's commit, if the pipeline's own commit is a merge that the service made.
  std::string queue_ref;    // Set if `pull_head` is the commit that a merge queue made for the pull request.
  std::optional<std::int64_t> retry_of;

  // The two fields below are not in the JSON form.
  std::optional<std::string> key;  // The idempotency key. No two pipelines have the same one.
  std::string fingerprint;         // A hash of the request that used that key.
};

}  // namespace meshci
