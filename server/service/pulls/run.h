#pragma once

#include "server/service/tasks.h"

namespace meshci::service {

// Fetches `ref`, starts a pipeline for the commit that `status` names, and answers. A pull request's head is first
// merged with its base. Nothing of a commit is fetched or read before this, since even planning can run a tree's code.
void run_commit(const TaskContext& context, const CommitStatus& status, const std::string& ref,
                const std::string& voucher);

}  // namespace meshci::service
