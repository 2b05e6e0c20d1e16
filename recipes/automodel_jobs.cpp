#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"
#include "common/platform/tree.h"
#include "common/yaml/yaml.h"
#include "recipes/config_checks.h"
#include "recipes/formats.h"
#include "recipes/torchrun.h"

namespace meshci::recipes {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRobustnessConfig = "MESHCI_ROBUSTNESS_CONFIG";

std::string stage_of(std::string_view folder, std::string_view stem, bool has_robustness) {
  const std::string kind = has(stem, "peft") || has(stem, "lora") ? "peft" : "sft";
  if (has(folder, "benchmark")) return "performance";
  if (folder == "llm_pretrain") return "pretrain";
  if (has(stem, "benchmark")) return "benchmark";
  if (folder == "convergence") return "convergence";
  if (folder.starts_with("diffusion")) return "diffusion_" + kind;
  if (folder.starts_with("retrieval")) return "retrieval";
  return has_robustness ? kind + "_ckpt_robustness" : kind;
}

// The start-up rules were read from these classes. `recipe` is a bare name, a dotted one, or a map with a _target_.
bool rules_are_known(const Value& config) {
  const Value* recipe = config.find("recipe._target_");
  if (recipe == nullptr) recipe = config.child("recipe");
  if (recipe == nullptr) return false;
  const std::string name = recipe->text.substr(recipe->text.rfind('.') + 1);
  return name == "TrainFinetuneRecipeForNextTokenPrediction" || name == "FinetuneRecipeForVLM" ||
         name == "BenchmarkingRecipeForNextTokenPrediction";
}

// The script beside the recipe's examples. Upstream names it in a template that is not public.
std::string script_of(const platform::Path& tree, const Recipe& recipe) {
  if (has(recipe.path, "benchmark")) return "nemo_automodel/recipes/llm/benchmark.py";
  for (fs::path folder = fs::path(recipe.path).parent_path(); folder.has_filename(); folder = folder.parent_path()) {
    for (const char* name : {"finetune.py", "pretrain.py"}) {
      if (std::error_code ignored; fs::exists(tree / folder / name, ignored)) return folder / name;
    }
  }
  return "examples/llm_finetune/finetune.py";
}

// What upstream's generator and its CI template give the launchers in tests/ci_tests/scripts.
void add_launcher_variables(const ReadContext& context, const CiExtras& extras, Recipe& recipe) {
  const std::int64_t seconds = recipe.time_limit.count();
  Variables& variables = recipe.work.variables;
  variables.insert({{"CONFIG_PATH", recipe.path},
                    {"TEST_LEVEL", context.phase},
                    {"TEST_SCRIPT_PATH", script_of(context.project->tree, recipe)},
                    {"CI_JOB_STAGE", recipe.stage},
                    {"MODEL_FAMILY", fs::path(recipe.path).parent_path().filename()},
                    {"TIME", fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)}});
  if (!recipe.owner.empty()) variables.emplace("RECIPE_OWNER", recipe.owner);
  if (!extras.known_issue_id.empty()) variables.emplace("KNOWN_ISSUE_ID", extras.known_issue_id);
  recipe.work.templated_variables = {{"PIPELINE_DIR", "{PIPELINE_DIR}"},
                                     {"TEST_NAME", "{TEST_NAME}"},
                                     {"TEST_NODE_COUNT", "{NNODES}"},
                                     {"SLURM_JOB_ID", "{MESHCI_ATTEMPT_KEY}"}};
  if (recipe.ranks_per_node) recipe.work.templated_variables["CONFIG_NPROC_PER_NODE"] = "{NPROC_PER_NODE}";
}

void add_robustness_variables(const std::optional<Robustness>& robustness, Variables& variables) {
  variables["HAS_ROBUSTNESS"] = robustness ? "true" : "false";
  if (!robustness || !robustness->isolated) return;
  variables["CHECKPOINT_ROBUSTNESS_PROCESS_ISOLATION"] = "true";
  variables.emplace("CHECKPOINT_ROBUSTNESS_PHASES", fmt::format("{}", fmt::join(robustness->steps, " ")));
}

// Training, and then upstream's test of its checkpoints.
std::string robustness_command(const Recipe& recipe, bool isolated) {
  const char* kind = has(recipe.path, "vlm_finetune") ? "vlm" : "llm";
  const std::string test =
      fmt::format(R"(-m tests.functional_tests.checkpoint_robustness.test_checkpoint_robustness_{} --config "${}")",
                  has(recipe.path, "retrieval/bi_encoder/") ? "biencoder" : kind, kRobustnessConfig);
  std::vector<std::string> commands = {torchrun_command(0) + " " + kAutomodelCommand};
  if (!isolated) return fmt::format("{} && {} {}", commands[0], torchrun_command(1), test);
  for (const std::string& step : words_in(recipe.work.variables.at("CHECKPOINT_ROBUSTNESS_PHASES"))) {
    commands.push_back(
        fmt::format("{} {} --isolated_phase {}", torchrun_command(commands.size()), test, shell_word(step)));
  }
  return fmt::format("{}", fmt::join(commands, " && "));
}

std::string vllm_command(bool is_peft) {
  return fmt::format(
      R"sh(saved=$(ls -dt "$MESHCI_BASE_OUTPUT_DIR"/robustness_checkpoint/epoch_*_step_*) && saved=$(echo "$saved" | head -n 1) && )sh"
      R"(python3 -m pytest --tb=short tests/functional_tests/checkpoint_robustness/test_checkpoint_vllm_deploy.py )"
      R"(--config_path "$CONFIG_PATH" --max_new_tokens 50 --deploy_mode {})",
      is_peft ? R"(peft --adapter_path "$saved/model/")" : R"(sft --deploy_model_path "$saved/model/consolidated/")");
}

// Returns whether the job now has a command, its own or the project file's.
bool take_command(const Project& project, const std::string& folder, Recipe& recipe) {
  if (!recipe.work.command.empty()) return true;
  const auto found = std::ranges::find_if(project.commands, [&](const CommandRule& rule) {
    return platform::matches(rule.folder, folder) &&
           (rule.stage ? platform::matches(*rule.stage, recipe.stage) : !recipe.needs_base);
  });
  if (found == project.commands.end()) return false;
  recipe.work.command = found->command;
  recipe.work.launcher = found->launcher;
  recipe.work.variables.insert(found->variables.begin(), found->variables.end());
  return true;
}

// An undotted key there that is no setting of the test becomes a top-level key, which nothing reads.
void check_fixture_keys(const ReadContext& context, const RecipeFile& file, Recipe& recipe) {
  const auto fixtures = context.layers.fixture_keys.find(kRobustnessPhase);
  if (fixtures == context.layers.fixture_keys.end()) return;
  const std::set<std::string> known(fixtures->second.begin(), fixtures->second.end());
  Fields block(file.written.find("ci.checkpoint_robustness"), "ci.checkpoint_robustness", recipe.problems);
  for (const Value& entry : block.entries()) {
    const auto likely = known.contains(entry.key) || has(entry.key, ".") ? std::nullopt : nearest(entry.key, known);
    if (likely)
      block.warn(ProblemCode::unread_key, entry.key, "is not a setting of that test",
                 fmt::format("did you mean {}?", *likely));
  }
}

void add_robustness_phase(ReadContext& context, const RecipeFile& file, Recipe& recipe) {
  const Value& block = *file.written.find("ci.checkpoint_robustness");
  const Resolved resolved = resolve_phase(context, file, kRobustnessPhase);
  Recipe phase{
      .stage = recipe.stage, .work = {.variables = recipe.work.variables}, .mesh_severity = recipe.mesh_severity};
  const auto mesh = check_config(context, resolved, true, phase);
  check_fixture_keys(context, file, recipe);
  for (Problem& problem : phase.problems) {
    const auto sets_the_test = [&](const Value& entry) { return entry.line == problem.line && !has(entry.key, "."); };
    if (problem.code == ProblemCode::unread_key && std::ranges::any_of(block.children, sets_the_test)) continue;
    if (std::ranges::count(recipe.problems, problem.message, &Problem::message) > 0) continue;
    problem.severity = Severity::warning;
    problem.message = fmt::format("in {}, {}", kRobustnessPhase, problem.message);
    recipe.problems.push_back(std::move(problem));
  }
  phase.places.lines["ci"] = block.line;
  if (mesh) recipe.later_phases.push_back({kRobustnessPhase, *mesh, std::move(phase.places)});
  recipe.inputs.merge(phase.inputs);
  recipe.has_phases = true;
  recipe.work.later_configs.push_back({kRobustnessConfig, yaml::emit(resolved.config), resolved.templated_keys});
}

Recipe base_of(ReadContext& context, const RecipeFile& file, const std::string& folder) {
  Recipe recipe = file.recipe;
  const std::optional<Robustness>& robustness = file.extras.robustness;
  recipe.stage = stage_of(folder, stem_of(recipe.path), robustness.has_value());
  if (context.phase == "convergence") recipe.time_limit *= 2;
  if (!file.readable) return recipe;

  const bool has_command = take_command(*context.project, folder, recipe);
  add_launcher_variables(context, file.extras, recipe);
  add_robustness_variables(robustness, recipe.work.variables);
  if (!has_command) {
    recipe.work.command = robustness ? robustness_command(recipe, robustness->isolated) : kAutomodelCommand;
    recipe.work.launcher = robustness ? Launcher::node : Launcher::torchrun;
  }
  if (!rules_are_known(file.resolved.config)) recipe.mesh_severity = Severity::warning;
  recipe.mesh = check_config(context, file.resolved, true, recipe);
  if (robustness) add_robustness_phase(context, file, recipe);
  return recipe;
}

Recipe variant_of(const ReadContext& context, const RecipeFile& file, const std::string& folder,
                  const std::string& variant) {
  const Recipe& base = file.recipe;
  Recipe recipe{.path = base.path,
                .variant = variant,
                .matrix = base.matrix,
                .needs_base = true,
                .quarantine = base.quarantine,
                .stage = "retrieval_eval",
                .owner = base.owner,
                .cluster_tag = base.cluster_tag,
                .allow_failure = base.allow_failure,
                .work = {.launcher = Launcher::node,
                         .config = base.work.config,
                         .templated_keys = base.work.templated_keys,
                         .record = base.work.record}};
  if (!base.matrix.empty()) {
    recipe.variant = variant + "," + to_text(base.matrix);
    recipe.name = base.name + "_" + variant;
  }
  for (const MatrixValue& value : base.matrix) recipe.work.variables[variable_of(value)] = value.value;
  const bool is_vllm = variant == "vllm_deploy";
  const bool is_peft = has(stem_of(base.path), "peft");
  if (is_vllm) {
    recipe.stage = is_peft ? "peft_vllm_deploy" : "sft_vllm_deploy";
    recipe.time_limit = file.extras.vllm_deploy_time.value_or(recipe.time_limit);
    recipe.ranks_per_node = file.extras.vllm_deploy_gpus;
    recipe.places.spellings["ci.nproc_per_node"] = "ci.vllm_deploy_gpus";
  }
  if (!take_command(*context.project, folder, recipe) && is_vllm) recipe.work.command = vllm_command(is_peft);
  add_launcher_variables(context, file.extras, recipe);
  // The launchers find the base job's checkpoint by taking the ending off this name.
  recipe.work.templated_variables["TEST_NAME"] = "{MESHCI_BASE_JOB}_" + variant;
  recipe.work.templated_variables["FINETUNE_TEST_NAME"] = "{MESHCI_BASE_JOB}";
  return recipe;
}

}  // namespace

std::vector<Recipe> automodel_jobs(ReadContext& context, RecipeFile file, const std::string& folder,
                                   bool is_known_issue) {
  file.recipe.work.config = yaml::emit(file.resolved.config);
  file.recipe.work.templated_keys = file.resolved.templated_keys;
  std::vector<Recipe> jobs;
  jobs.push_back(base_of(context, file, folder));
  jobs[0].allow_failure = jobs[0].allow_failure || is_known_issue;
  for (const std::string& variant : file.extras.variants) jobs.push_back(variant_of(context, file, folder, variant));
  return jobs;
}

}  // namespace meshci::recipes
