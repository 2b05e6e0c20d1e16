#include "scheduler/policy/sizing.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "recipes/formats.h"
#include "scheduler/policy/planner.h"

namespace meshci::policy {
namespace {

using recipes::kAutomodelMeshRules;
using Code = ProblemCode;
using Texts = std::vector<std::string>;

Cluster big_cluster() { return {.name = "big", .nodes = 64, .gpus_per_node = 8, .is_default = true}; }

Mesh any_mesh() {
  const auto axis = [] { return *rc::gen::element<std::int64_t>(1, 1, 2, 3, 4, 8); };
  Mesh mesh{.rules = kAutomodelMeshRules,
            .dp_replicate = *rc::gen::element<std::int64_t>(1, 1, 2),
            .tp = axis(),
            .cp = axis(),
            .pp = axis(),
            .ep = axis() * axis(),
            .global_batch = 576 * axis(),
            .local_batch = axis() * axis(),
            .has_pipeline_block = true};
  if (*rc::gen::arbitrary<bool>()) {
    mesh.rules = recipes::kTorchtitanMeshRules;
    mesh.etp = *rc::gen::element<std::int64_t>(1, mesh.tp);
    mesh.has_global_batch = *rc::gen::arbitrary<bool>();
  }
  return mesh;
}

TEST(Sizing, AnInferredCountStartsAndNoSmallerOneDoes) {
  EXPECT_TRUE(rc::check([] {
    const Mesh mesh = any_mesh();
    const Size size = size_job({.mesh = mesh}, big_cluster());
    const auto starts = [&](int nodes) { return mesh.broken_rules(nodes * 8L).empty(); };
    const bool is_ready = size.problems.empty();
    RC_ASSERT(!is_ready || starts(size.nodes));
    for (int nodes = 1; nodes < (is_ready ? size.nodes : 65); ++nodes) RC_ASSERT(!starts(nodes));
    if (!is_ready) return;
    if (size.next_nodes) RC_ASSERT(starts(*size.next_nodes));
    for (int nodes = size.nodes + 1; nodes < size.next_nodes.value_or(65); ++nodes) RC_ASSERT(!starts(nodes));
  }));
}

TEST(Sizing, ASizeOfferedAsAFixMendsItsRule) {
  EXPECT_TRUE(rc::check([] {
    const Mesh mesh = any_mesh();
    const int world = 8 * *rc::gen::inRange(1, 65);
    for (const Code code : mesh.broken_rules(world)) {
      const Violation violation = mesh.rules.get().explain(code, mesh, world);
      Mesh mended = mesh;
      std::int64_t* size = code == Code::ep_not_divisible ? &mended.ep : &mended.local_batch;
      if (code == Code::batch_not_divisible) size = &mended.global_batch;
      if (code != Code::ep_not_divisible && code != Code::batch_not_divisible && code != Code::too_few_microbatches)
        continue;
      *size = std::stoll(violation.fix.substr(violation.fix.find(" to ") + 4));
      RC_ASSERT(std::ranges::count(mended.broken_rules(world), code) == 0);
    }
  }));
}

TEST(Sizing, TheMultiplierKeepsTheWorldOnSmallerNodesOnly) {
  EXPECT_TRUE(rc::check([] {
    const Recipe recipe{.nodes = *rc::gen::inRange(1, 9), .nominal_ranks_per_node = 8};
    const int gpus = *rc::gen::inRange(1, 17);
    const Size size = size_job(recipe, {.nodes = 64, .gpus_per_node = gpus});
    RC_ASSERT(size.problems.empty());
    RC_ASSERT(size.nodes * size.ranks_per_node == *recipe.nodes * std::max(gpus, 8));
  }));
}

TEST(Sizing, ADeclaredCountIsBlockedAtItsLineWithTheCountThatWorks) {
  const Size size = size_job({.nodes = 2,
                              .mesh = Mesh{.rules = kAutomodelMeshRules, .ep = 32},
                              .places = {.lines = {{"ci.nodes", 12}, {"distributed.ep_size", 3}}}},
                             big_cluster());
  EXPECT_EQ(size.nodes, 2);
  ASSERT_EQ(size.problems.size(), 1U);
  EXPECT_EQ(size.problems[0].line, 12);
  EXPECT_EQ(size.problems[0].fix, "set ci.nodes to 4, or set distributed.ep_size to 16");
}

TEST(Sizing, WhereNoCountWorksTheRealObstacleIsNamed) {
  const Size size = size_job({.mesh = Mesh{.rules = kAutomodelMeshRules, .ep = 64}}, big_cluster());
  ASSERT_EQ(size.problems.size(), 1U);
  EXPECT_EQ(size.problems[0].code, Code::batch_not_divisible);
}

TEST(Sizing, RulesThatMayNotHoldChangeNothing) {
  const Size size = size_job({.mesh = Mesh{.rules = kAutomodelMeshRules, .ep = 16}, .mesh_severity = Severity::warning},
                             big_cluster());
  EXPECT_EQ(size.nodes, 1);
  EXPECT_EQ(size.problems.at(0).severity, Severity::warning);
}

TEST(Sizing, AJobMustFitItsCluster) {
  EXPECT_EQ(size_job({.nodes = 65}, big_cluster()).problems.at(0).code, Code::cluster_too_small);
  EXPECT_EQ(size_job({.ranks_per_node = 9}, big_cluster()).problems.at(0).code, Code::cluster_too_small);
}

TEST(Planner, RoutesByTag) {
  const Plan plan =
      make_plan("p", "s",
                {.recipes = {{.path = "a.yaml"},
                             {.path = "b.yaml", .cluster_tag = "gb200"},
                             {.path = "c.yaml", .cluster_tag = "tpu"},
                             {.path = "d.yaml", .cluster_tag = "gb2OO"}}},
                {{.name = "new", .gpus_per_node = 4, .tags = {"gb200"}}, big_cluster()}, {}, {.tags = {"tpu"}});
  ASSERT_EQ(plan.jobs.size(), 3U);
  EXPECT_EQ(plan.jobs[2].problems.at(0).code, Code::no_such_cluster);
  EXPECT_EQ(plan.jobs[0].cluster, "big");
  EXPECT_EQ(plan.jobs[1].gpus_per_node, 4);
  EXPECT_EQ(plan.skipped.at(0).recipe, "c.yaml");
  EXPECT_EQ(plan.skipped.at(0).reason, "no cluster has the tag tpu (they have: big, gb200, new)");
}

TEST(Planner, SkipsOnlyASoundJobThatRunsElsewhere) {
  const Plan plan =
      make_plan("p", "s",
                {.recipes = {{.path = "elsewhere.yaml", .nodes = 100},
                             {.path = "nowhere.yaml", .nodes = 300},
                             {.path = "tagged.yaml", .nodes = 100, .cluster_tag = "big"},
                             {.path = "wrong.yaml", .nodes = 300, .mesh = Mesh{.rules = kAutomodelMeshRules, .tp = 7}},
                             {.path = "second.yaml", .nodes = 100, .cluster_tag = "x"}}},
                {big_cluster(),
                 {.name = "tiny", .tags = {"x"}},
                 {.name = "vast", .nodes = 200, .gpus_per_node = 4, .tags = {"x"}}},
                {}, {.recipes = {"nowhere.yaml", "tagged.yaml", "wrong.yaml"}});
  ASSERT_EQ(plan.jobs.size(), 3U);
  EXPECT_EQ(plan.jobs[0].cluster, "big") << "another is offered, never chosen";
  EXPECT_NE(plan.jobs[0].problems.at(0).fix.find("ci.cluster_tag to vast"), std::string::npos);
  EXPECT_TRUE(plan.jobs[1].blocked());
  EXPECT_EQ(plan.jobs[2].cluster, "vast");
  ASSERT_EQ(plan.skipped.size(), 2U);
  EXPECT_EQ(plan.skipped[0].reason, "no cluster can take it: the job needs 300 nodes, but cluster big has 64");
}

TEST(JobNames, GrowOnlyWhereTheyCollide) {
  EXPECT_EQ(job_names({{.path = "r/x/a.yaml"},
                       {.path = "r/y/a.yaml"},
                       {.path = "r/x/b.yaml"},
                       {.path = "r/x/b.yaml", .variant = "eval"}}),
            (Texts{"x-a", "y-a", "b", "b_eval"}));
  EXPECT_EQ(job_names({{.path = "a.yaml"}, {.path = "x/a.yaml"}}), (Texts{"a", "x-a"}));
  EXPECT_EQ(job_names({{.path = "r/a.yaml"}, {.path = "r/a.yml"}}), (Texts{"r/a.yaml", "r/a.yml"}));
}

}  // namespace
}  // namespace meshci::policy
