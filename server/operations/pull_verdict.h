#pragma once

#include <string>

#include "common/core/pull_verdict.h"
#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

// A retry has only the jobs that had not passed. This adds the others, from the pipelines that it follows.
Pipeline with_earlier_results(const store::Store& store, Pipeline pull);

// `request` is for the pull request's whole scope, and `base` is the base branch's newest commit.
PullVerdict verdict_on(const store::Store& store, const Pipeline& pull, const Request& request,
                       const std::string& base);

}  // namespace meshci::operations
