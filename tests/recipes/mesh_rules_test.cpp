#include <gtest/gtest.h>

#include "recipes/formats.h"

namespace meshci::recipes {
namespace {

using Code = ProblemCode;

static_assert(!std::is_default_constructible_v<Mesh>, "a mesh must be given its format's rules");

TEST(AutomodelMeshRules, NameEachReasonAJobCannotStart) {
  struct Case {
    const char* name;
    Mesh mesh;
    int world;
    std::vector<Code> want;
  };
  const MeshRules& rules = kAutomodelMeshRules;
  const Case cases[] = {
      {"an exact fit", {.rules = rules, .tp = 2, .pp = 4, .local_batch = 4, .has_pipeline_block = true}, 8, {}},
      {"too few ranks for one replica", {.rules = rules, .tp = 16}, 8, {Code::world_not_divisible}},
      {"ep fits the job but not a stage",
       {.rules = rules, .pp = 4, .ep = 8, .local_batch = 4, .has_pipeline_block = true},
       16,
       {Code::ep_not_divisible}},
      {"a set dp may leave ranks idle", {.rules = rules, .dp = 2}, 8, {}},
      {"a set dp may not exceed them", {.rules = rules, .dp = 16}, 8, {Code::mesh_exceeds_world}},
      {"microbatches round down",
       {.rules = rules, .pp = 4, .global_batch = 14, .local_batch = 7, .microbatch = 2, .has_pipeline_block = true},
       8,
       {Code::too_few_microbatches}},
      {"more ranks than the batch has samples", {.rules = rules}, 64, {Code::batch_not_divisible}},
      {"replicas with nothing to shard", {.rules = rules, .dp_replicate = 8}, 8, {Code::dp_replicate_invalid}},
      {"two faults at once",
       {.rules = rules, .pp = 2, .local_batch = 2, .strategy = "ddp"},
       8,
       {Code::pipeline_missing, Code::strategy_conflict}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(c.mesh.broken_rules(c.world), c.want);
    for (const Code code : c.want) EXPECT_FALSE(rules.explain(code, c.mesh, c.world).fix.empty());
  }
}

}  // namespace
}  // namespace meshci::recipes
