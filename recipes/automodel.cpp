#include "recipes/automodel.h"

#include <algorithm>

#include <fmt/core.h>

#include "platform/tree.h"
#include "recipes/fields.h"
#include "recipes/mesh_block.h"
#include "recipes/yaml.h"

namespace meshci::recipes {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfigs = "tests/ci_tests/configs";
constexpr const char* kLayersFile = "tests/ci_tests/scripts/config_templates/ci_config.yaml";

// The pairs of scope and folder that take every recipe, where the others have a list.
struct Discovery {
  std::string_view scope;
  std::string_view folder;
  std::string_view examples;
};
constexpr Discovery kDiscoveries[] = {
    {"release", "llm_finetune", "llm_finetune"},
    {"release", "vlm_finetune", "vlm_finetune"},
    {"release", "diffusion_finetune", "diffusion/finetune"},
    {"performance", "llm_benchmark", "llm_benchmark"},
    {"performance", "vlm_benchmark", "vlm_benchmark"},
};

using Reasons = std::map<std::string, std::string>;

struct Overrides {
  Reasons exempt_models;
  Reasons exempt_configs;
  Reasons known_issue;
};

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Gives `read` the top level of a file that may be absent, and fails on the first wrong type that it meets.
template <class Read>
auto read_settings(const platform::Path& tree, const std::string& path, Read read)
    -> Result<std::invoke_result_t<Read, Fields&>> {
  const auto root = fs::exists(tree / path) ? read_yaml(tree / path, path) : Value{};
  if (!root) return fail(root.error());
  std::vector<Problem> problems;
  Fields fields(&*root, "", problems);
  auto settings = read(fields);
  return first_error(problems, path).map([&] { return std::move(settings); });
}

// A list of names, or a map from names to reasons.
Reasons read_reasons(Fields& fields, const std::string& key) {
  Reasons reasons;
  const Value* value = fields.value(key);
  if (value != nullptr && value->is(Value::Kind::map)) {
    for (const Value& entry : value->children) {
      const Value* reason = entry.child("reason");
      reasons[entry.key] = reason == nullptr ? entry.text : reason->text;
    }
  } else {
    for (const std::string& name : fields.texts(key)) reasons[name] = "";
  }
  return reasons;
}

Result<Overrides> read_overrides(const platform::Path& tree, const std::string& folder) {
  return read_settings(tree, fmt::format("{}/{}/override_recipes.yml", kConfigs, folder), [](Fields& fields) {
    return Overrides{read_reasons(fields, "exempt_models"), read_reasons(fields, "exempt_configs"),
                     read_reasons(fields, "known_issue")};
  });
}

Result<std::vector<std::string>> recipe_paths(const ReadContext& context, const std::string& folder) {
  for (const Discovery& discovery : kDiscoveries) {
    if (discovery.scope == context.phase && discovery.folder == folder) {
      return platform::glob(context.tree, fmt::format("examples/{}/**/*.yaml", discovery.examples));
    }
  }
  const std::string list = fmt::format("{}/{}/{}_recipes.yml", kConfigs, folder, context.phase);
  return read_settings(context.tree, list, [&](Fields& fields) {
    const std::string examples = fields.text("examples_dir").value_or(folder);
    std::vector<std::string> paths = fields.texts("configs");
    for (std::string& path : paths) path = fs::path(fmt::format("examples/{}/{}", examples, path)).lexically_normal();
    return paths;
  });
}

std::optional<SkippedRecipe> exemption(const Overrides& overrides, const std::string& path) {
  const auto among = [&](const Reasons& reasons, const std::string& name, const char* list) {
    const auto found = reasons.find(name);
    if (found == reasons.end()) return std::optional<SkippedRecipe>();
    const char* separator = found->second.empty() ? "" : ": ";
    return std::optional(SkippedRecipe{path, fmt::format("listed in {}{}{}", list, separator, found->second)});
  };
  const auto by_model = among(overrides.exempt_models, fs::path(path).parent_path().filename(), "exempt_models");
  return by_model ? by_model : among(overrides.exempt_configs, stem_of(path), "exempt_configs");
}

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

Recipe variant_of(const RecipeFile& file, const std::string& variant) {
  const Recipe& base = file.recipe;
  Recipe recipe{.path = base.path, .variant = variant, .stage = "retrieval_eval", .owner = base.owner};
  recipe.cluster_tag = base.cluster_tag;
  recipe.allow_failure = base.allow_failure;
  if (variant == "vllm_deploy") {
    recipe.stage = has(stem_of(base.path), "peft") ? "peft_vllm_deploy" : "sft_vllm_deploy";
    recipe.time_limit = file.extras.vllm_deploy_time.value_or(recipe.time_limit);
    recipe.ranks_per_node = file.extras.vllm_deploy_gpus;
  }
  return recipe;
}

Recipe base_of(const RecipeFile& file, const std::string& scope, const std::string& folder,
               const Overrides& overrides) {
  Recipe recipe = file.recipe;
  const std::string stem = stem_of(recipe.path);
  recipe.stage = stage_of(folder, stem, file.extras.has_robustness);
  recipe.allow_failure = recipe.allow_failure || overrides.known_issue.contains(stem);
  if (scope == "convergence") recipe.time_limit *= 2;
  if (recipe.work.command.empty()) {
    recipe.work.command = "-m nemo_automodel.cli.app {config}";
    recipe.work.launcher = Launcher::torchrun;
  }
  if (file.readable) read_mesh(file.config, recipe);
  if (!rules_are_known(file.config)) recipe.mesh_severity = Severity::warning;
  return recipe;
}

Result<void> read_folder(const ReadContext& context, const std::string& folder, ScopeContents& contents) {
  const auto paths = recipe_paths(context, folder);
  if (!paths) return fail(paths.error());
  if (paths->empty()) return {};
  const auto overrides = read_overrides(context.tree, folder);
  if (!overrides) return fail(overrides.error());

  for (const std::string& path : *paths) {
    if (std::ranges::count(contents.recipes, path, &Recipe::path) > 0) continue;  // Listed twice.
    auto skip = fs::exists(context.tree / path) ? exemption(*overrides, path)
                                                : SkippedRecipe{path, "it is listed, but there is no such file"};
    const RecipeFile file = skip ? RecipeFile{} : read_recipe_file(context, path);
    if (!skip) skip = known_issue_skip(file);
    if (skip) {
      contents.skipped.push_back(*skip);
      continue;
    }
    contents.recipes.push_back(base_of(file, context.phase, folder, *overrides));
    for (const std::string& variant : file.extras.variants) contents.recipes.push_back(variant_of(file, variant));
  }
  return {};
}

}  // namespace

bool is_automodel_tree(const platform::Path& tree) {
  std::error_code ignored;
  return fs::is_directory(tree / kConfigs, ignored);
}

Result<ReadContext> automodel_context(const platform::Path& tree, const std::string& phase) {
  if (!is_automodel_tree(tree)) {
    return fail({tree, 0, fmt::format("the format is automodel, but this tree has no {}", kConfigs),
                 "name the root of an Automodel checkout"});
  }
  auto layers = fs::exists(tree / kLayersFile) ? read_layers(tree / kLayersFile, kLayersFile) : native_layers();
  if (!layers) return fail(layers.error());

  ReadContext context{tree, phase, {"nightly", "release", "convergence", "performance"}, std::move(*layers)};
  constexpr std::string_view kEnding = "_recipes.yml";
  for (const std::string& list : platform::glob(tree, fmt::format("{}/*/*{}", kConfigs, kEnding))) {
    const std::string name = fs::path(list).filename();
    context.known_phases.insert(name.substr(0, name.size() - kEnding.size()));
  }
  context.known_phases.erase("override");
  return context;
}

Result<ScopeContents> read_automodel_scope(const ReadContext& context) {
  std::set<std::string> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(context.tree / kConfigs)) {
    if (entry.is_directory()) folders.insert(entry.path().filename());
  }
  ScopeContents contents;
  for (const std::string& folder : folders) {
    if (const auto read = read_folder(context, folder, contents); !read) return fail(read.error());
  }
  return contents;
}

}  // namespace meshci::recipes
