#pragma once

// What makes a training job die at start-up, by the rules of its framework.

#include <string>
#include <vector>

#include "common/core/mesh.h"
#include "common/core/problem.h"

namespace meshci::policy {

// The rules that `mesh` breaks on `world` ranks. It formats no text, since sizing calls it for thousands of counts.
std::vector<ProblemCode> broken_rules(const Mesh& mesh, std::int64_t world);

// Whether another number of ranks could mend this rule.
bool depends_on_world(ProblemCode rule);

struct Violation {
  std::string message;
  std::string key;  // The setting to look at.
  std::string fix;  // One that keeps the number of ranks.
};

Violation explain(ProblemCode rule, const Mesh& mesh, std::int64_t world);

}  // namespace meshci::policy
