#pragma once

#include <chrono>

#include "agent/health/check.h"

namespace meshci::agent {

// Keeps the node's report in `work_dir` up to date until SIGTERM or SIGINT. Throws if the first write fails.
void run_daemon(const NodeOptions& options, const platform::Path& work_dir, std::chrono::seconds interval);

}  // namespace meshci::agent
