#pragma once

#include <set>

#include "common/core/pipeline.h"
#include "server/service/forge/forge.h"

namespace meshci::service {

// The errors of these jobs' plans, and then their warnings in the files that have changed. Each is there once.
std::vector<Annotation> annotations_of(const std::vector<Job>& jobs, const std::set<std::string>& changed);

}  // namespace meshci::service
