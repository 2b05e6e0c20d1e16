#pragma once

// The service's bare copy of a project's repository.

#include "store/sql/state_dir.h"

namespace meshci::service {

// Empty, if it is new.
platform::Path make_mirror(const store::StateDir& state, const std::string& project);

// Its branches and tags, and one more ref if that is given. Throws if the other side fails or is away.
void fetch(const platform::Path& mirror, const std::string& url, const std::string& extra_ref = "");

}  // namespace meshci::service
