#include "recipes/scope.h"

#include <gtest/gtest.h>

#include "common/yaml/yaml.h"
#include "tests/scratch.h"

namespace meshci::recipes {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

Result<ScopeContents> read(const Scratch& tree, const std::string& scope) {
  const auto project = load_project(tree.path(), std::nullopt);
  return project ? read_scope(*project, scope) : fail(project.error());
}

Recipe native(const std::string& text) {
  const Scratch tree;
  tree.write("meshci.yaml", "scopes: {smoke: {recipes: ['*.yaml']}}");
  tree.write("a.yaml", text);
  const ScopeContents contents = read(tree, "smoke").value();
  EXPECT_EQ(contents.recipes.size(), 1U) << "the project file is no recipe";
  return contents.recipes.at(0);
}

TEST(Native, ReadsTheCiBlock) {
  const Recipe recipe = native(
      "ci: {command: go, launcher: node, nodes: '2', time: '1:30:00', recipe_owner: me, allow_failure: yes,\n"
      "     max_steps: 5, env_vars: {A: 010, B: true}}");
  EXPECT_TRUE(recipe.problems.empty());
  EXPECT_EQ(recipe.work.launcher, Launcher::node);
  EXPECT_EQ(recipe.nodes, 2);
  EXPECT_EQ(recipe.time_limit, 90min);
  EXPECT_EQ(recipe.owner, "me");
  EXPECT_TRUE(recipe.allow_failure);
  EXPECT_EQ(recipe.work.variables, (Variables{{"A", "010"}, {"B", "true"}, {"MAX_STEPS", "5"}}));
  EXPECT_FALSE(recipe.mesh) << "it claims no mesh";
}

TEST(Native, ReadsTheMeshAfterTheOverrides) {
  const Recipe recipe = native(
      "distributed: {dp_size: none, tp_size: 0, cp_size: null, pp_size: 2, ep_size: 64}\n"
      "ci:\n  command: go\n  ep_size: 4\n  smoke: {distributed.pp_size: 1, distributed.ep_size: 16}\n");
  EXPECT_TRUE(recipe.problems.empty());
  EXPECT_EQ(recipe.mesh->dp, std::nullopt);
  EXPECT_EQ(recipe.mesh->replica(), 1);
  EXPECT_EQ(recipe.mesh->ep, 4);
  EXPECT_EQ(recipe.places.lines.at("distributed.ep_size"), 4);
}

TEST(Native, GivesEachFaultOneProblemWithItsLine) {
  struct Case {
    const char* text;
    int line;
    const char* says;
  };
  const Case cases[] = {
      {"", 1, "ci.command is missing"},
      {"a: 1\nci:\n  nodes: 1\n", 2, "ci.command is missing"},
      {"- a\n", 1, "must hold a map"},
      {"a: 1\nci: yes\n", 2, "ci must be a map"},
      {"ci:\n  command: [a]\n", 2, "ci.command must be text"},
      {"ci:\n  command: go\n  nodes: two\n", 3, "ci.nodes must be a whole number, but is 'two'"},
      {"ci:\n  command: go\n  nodes: 0\n", 3, "ci.nodes must be from 1"},
      {"ci:\n  command: go\n  time: 5m\n", 3, "ci.time must be a time"},
      {"ci:\n  command: go\n  launcher: mpi\n", 3, "one of ranks, node, torchrun"},
      {"ci:\n  command: go\n  env_vars: {A=B: 1}\n", 3, "cannot be a variable's name"},
      {"ci: {command: go}\ndistributed:\n  tp_size: 1.5\n", 3, "distributed.tp_size must be a whole number"},
      {"ci: {command: go}\ndistributed:\n  tp_size: 99999999999\n", 3, "distributed.tp_size must be from 1"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.text);
    const std::vector<Problem> problems = native(c.text).problems;
    ASSERT_EQ(problems.size(), 1U);
    EXPECT_TRUE(has_error(problems));
    EXPECT_EQ(problems[0].line, c.line);
    EXPECT_NE(problems[0].message.find(c.says), std::string::npos) << problems[0].message;
    EXPECT_FALSE(problems[0].fix.empty());
  }
}

TEST(Native, WarnsOfAMisspeltKey) {
  const std::vector<Problem> problems = native("ci:\n  command: go\n  node: 2\n").problems;
  ASSERT_EQ(problems.size(), 1U);
  EXPECT_EQ(problems[0].severity, Severity::warning);
  EXPECT_EQ(problems[0].fix, "did you mean nodes?");
}

TEST(Native, WarnsOfValuesThatMayNotMeanWhatTheySeemTo) {
  const std::pair<const char*, const char*> cases[] = {
      {"ci: {nodes: 2}\nci: {command: go}", "ci is also set on line 1"},
      {"ci: {command: go}\ndistributed:\n  tp_size: 2\n  tp_size: 4", "tp_size is also set on line 3"},
      {"ci:\r  command: go\r  time: 300\r", "means minutes: 5h00m"},
      {"ci: {command: go}\ndistributed: {tp_size: '${TP}'}", "the mesh is not checked"},
  };
  for (const auto& [text, says] : cases) {
    const std::vector<Problem> problems = native(text).problems;
    ASSERT_EQ(problems.size(), 1U) << text;
    EXPECT_EQ(problems[0].severity, Severity::warning);
    EXPECT_NE(problems[0].message.find(says), std::string::npos) << problems[0].message;
  }
}

class Automodel : public testing::Test {
 protected:
  void configure(const std::string& name, std::string_view text) { tree.write("tests/ci_tests/configs/" + name, text); }
  void recipe(const std::string& name, const std::string& text) { tree.write("examples/" + name, text); }

  Texts jobs(const std::string& scope) {
    contents = read(tree, scope).value();
    Texts found;
    for (const Recipe& one : contents.recipes) {
      found.push_back(platform::Path(one.path).stem().string() + " " + one.stage +
                      (one.allow_failure ? " allowed" : ""));
    }
    return found;
  }

  Scratch tree;
  ScopeContents contents;
};

TEST_F(Automodel, ReleaseTakesEveryRecipeLessTheExempt) {
  configure("llm_finetune/override_recipes.yml",
            "exempt_models: [old]\nexempt_configs:\n  gone: {reason: Too big}\nknown_issue: [flaky]\n");
  recipe("llm_finetune/old/a.yaml", "");
  recipe("llm_finetune/m/gone.yaml", "");
  recipe("llm_finetune/m/flaky.yaml", "ci: {vllm_deploy: true}");
  recipe("llm_finetune/m/known.yaml", "ci: {known_issue_id: X-1, vllm_deploy: true}");
  recipe("llm_finetune/m/lora.yaml", "ci: {known_issue_id: X-2, allow_failure: true, checkpoint_robustness: {a: 1}}");
  recipe("llm_finetune/m/x_peft.yaml", "ci: {vllm_deploy: true, vllm_deploy_known_issue_id: X-3}");
  EXPECT_EQ(jobs("release"),
            (Texts{"flaky sft allowed", "flaky sft_vllm_deploy", "lora peft_ckpt_robustness allowed", "x_peft peft"}));
  ASSERT_EQ(contents.skipped.size(), 3U);
  EXPECT_EQ(contents.skipped[0].reason, "listed in exempt_configs: Too big");
  EXPECT_EQ(jobs("nightly"), Texts{});
}

TEST_F(Automodel, OtherScopesTakeTheirLists) {
  configure("convergence/convergence_recipes.yml", "examples_dir: long\nconfigs: [a.yaml, missing.yaml]");
  recipe("long/a.yaml", "recipe: SomethingElse\nci: {time: '01:00:00'}");
  EXPECT_EQ(jobs("convergence"), Texts{"a convergence"});
  EXPECT_EQ(contents.recipes[0].time_limit, 2h);
  EXPECT_EQ(contents.recipes[0].mesh_severity, Severity::warning);
  EXPECT_EQ(contents.skipped.at(0).recipe, "examples/long/missing.yaml");
  EXPECT_EQ(read(tree, "nighty").error().fix,
            "did you mean nightly? the scopes are: convergence, nightly, performance, release");
}

TEST_F(Automodel, TheLastLayerWins) {
  configure("llm_finetune/override_recipes.yml", "");
  tree.write("tests/ci_tests/scripts/config_templates/ci_config.yaml", R"(
phases: {release: {v.b: phase, v.c: phase, v.d: phase, v.e: phase, v.f: phase}, nightly: {v.a: other}}
conditional:
  - {when_recipe_contains_all: [cha, at], apply: {v.c: rule, v.d: rule}}
  - {when_recipe_contains_any: [lora], apply: {v.a: other}}
env: {MAX_STEPS: {target: v.e}, HOME: {target: v.a}}
computed: [{target: v.f, format: "{TEST_NAME}"}]
fixture_keys: {release: [v.a]}
)");
  recipe("llm_finetune/m/chat.yaml",
         "v: {a: recipe, b: recipe}\nci: {max_steps: 7, release: {v.a: other, v.d: own, v.e: own}}");
  jobs("release");
  const Work& work = contents.recipes.at(0).work;
  EXPECT_EQ(yaml::emit(*yaml::parse(work.config, "")->child("v")),
            "a: recipe\nb: phase\nc: rule\nd: own\ne: 7\nf: \"{TEST_NAME}\"\n");
  EXPECT_EQ(work.templated_keys, Texts{"v.f"});
}

TEST_F(Automodel, ABrokenListIsAnErrorWithItsPlace) {
  configure("llm_finetune/nightly_recipes.yml", "examples_dir: x\nconfigs: {a: b}");
  const InputError error = read(tree, "nightly").error();
  EXPECT_EQ(error.file, "tests/ci_tests/configs/llm_finetune/nightly_recipes.yml");
  EXPECT_EQ(error.line, 2);
}

}  // namespace
}  // namespace meshci::recipes
