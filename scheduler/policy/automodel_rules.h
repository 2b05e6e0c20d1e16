#pragma once

// The start-up rules of NeMo Automodel. See mesh_rules.h.

#include "scheduler/policy/mesh_rules.h"

namespace meshci::policy::automodel {

std::vector<ProblemCode> broken_rules(const Mesh& mesh, std::int64_t world);
Violation explain(ProblemCode rule, const Mesh& mesh, std::int64_t world);

}  // namespace meshci::policy::automodel
