#include "scheduler/policy/mesh_rules.h"

#include <algorithm>

#include "scheduler/policy/automodel_rules.h"
#include "scheduler/policy/torchtitan_rules.h"

namespace meshci::policy {

std::vector<ProblemCode> broken_rules(const Mesh& mesh, std::int64_t world) {
  return mesh.framework == Framework::torchtitan ? torchtitan::broken_rules(mesh, world)
                                                 : automodel::broken_rules(mesh, world);
}

bool depends_on_world(ProblemCode rule) {
  using enum ProblemCode;
  constexpr ProblemCode kRules[] = {world_not_divisible, ep_not_divisible,     mesh_exceeds_world,
                                    mesh_below_world,    dp_replicate_invalid, batch_not_divisible};
  return std::ranges::count(kRules, rule) > 0;
}

Violation explain(ProblemCode rule, const Mesh& mesh, std::int64_t world) {
  return mesh.framework == Framework::torchtitan ? torchtitan::explain(rule, mesh, world)
                                                 : automodel::explain(rule, mesh, world);
}

}  // namespace meshci::policy
