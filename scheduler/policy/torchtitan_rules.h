#pragma once

// The start-up rules of torchtitan. See mesh_rules.h.

#include "scheduler/mesh_rules.h"

namespace meshci::scheduler::torchtitan {

std::vector<ProblemCode> broken_rules(const Mesh& mesh, std::int64_t world);
Violation explain(ProblemCode rule, const Mesh& mesh, std::int64_t world);

}  // namespace meshci::scheduler::torchtitan
