#pragma once

// A job runs its own commit's code, or does not pass. See common/platform/import_guard.py.

#include <optional>
#include <stop_token>
#include <vector>

#include "agent/environment/interpreter.h"
#include "common/core/event.h"
#include "common/core/launch.h"

namespace meshci::agent {

// Points the search paths that lead into the user's tree at the attempt's own, and puts the guard on PYTHONPATH. It is
// done on the node, since set-up lines and containers change those variables.
void guard_imports(Launch& launch, const AttemptDir& dir);

// A Python that is started with -I, -E or a PYTHONPATH of its own lacks the guard. This asks each such one where it
// would look, and says what is wrong if it would find another commit's code.
std::optional<AgentFailed> find_foreign_import(const std::vector<PythonCall>& calls, const AttemptDir& dir,
                                               const std::stop_token& stop = {});

}  // namespace meshci::agent
