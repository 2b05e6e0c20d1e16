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

// overtaken.cpp
// A slow pipeline, or a retry of an old one, ends after runs of later commits. This makes its news true of the branch
// as it is now: a failure that has passed since counts as fixed, and what else has been undone is left out.
void update_if_overtaken(const store::Store& store, Morning& morning);

}  // namespace meshci::history
