#pragma once

// The service's bare copy of a project's repository.

#include "store/sql/state_dir.h"

namespace meshci::service {

// A new mirror is empty until it is fetched.
platform::Path make_mirror(const store::StateDir& state, const std::string& project);

// Fetches the branches and tags, and one more ref if that is given. Throws if the remote fails or does not answer.
void fetch(const platform::Path& mirror, const std::string& url, const std::string& extra_ref = "");

}  // namespace meshci::service
