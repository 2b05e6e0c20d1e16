#pragma once

#include <optional>

#include "common/core/suspects.h"
#include "server/report/outline.h"

namespace meshci::report {

// The first few commits that changed code which the jobs ran, or that none did.
void add_suspects(const std::optional<Suspects>& suspects, Item& item);

// The jobs that the commits broke and would not have selected, if there are any.
void add_unselected(const std::optional<Suspects>& suspects, Item& item);

}  // namespace meshci::report
