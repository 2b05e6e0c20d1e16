#pragma once

#include <optional>
#include <string>

#include "core/morning.h"
#include "store/store.h"

namespace meshci::driver {

// With an owner, only what is theirs.
Morning morning_after(const store::Store& store, Pipeline pipeline, const std::optional<std::string>& owner);

// With only these jobs, and their owners.
Incident narrowed(Incident incident, const std::vector<const Job*>& jobs);

void keep_only_owner(const std::string& owner, Morning& morning);

}  // namespace meshci::driver
