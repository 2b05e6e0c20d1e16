#pragma once

// A served project's `pull_requests` block.

#include "recipes/fields.h"
#include "server/operations/pull_rules.h"
#include "server/service/config.h"

namespace meshci::service {

operations::PullRules read_pull_block(recipes::Fields fields, const ServedProject& project);

// Adds what no pull request may see: the state directory, `files`, every work_dir, and the account's credentials.
void hide_the_service(const Config& config, const store::StateDir& state, const std::vector<std::string>& files,
                      Confinement& reach);

}  // namespace meshci::service
