#pragma once

#include <optional>
#include <string>

#include "common/core/morning.h"
#include "store/sql/store.h"

namespace meshci::history {

// Returns the morning report. If an owner is given, it has only what is theirs.
Morning morning_after(const store::Store& store, Pipeline pipeline, const std::optional<std::string>& owner);

// Returns the incident with only these jobs and their owners.
Incident narrowed(Incident incident, const std::vector<const Job*>& jobs);

void keep_only_owner(const std::string& owner, Morning& morning);

}  // namespace meshci::history
