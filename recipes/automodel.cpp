#include <algorithm>

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/platform/files.h"
#include "common/platform/tree.h"
#include "common/yaml/yaml.h"
#include "recipes/fields.h"
#include "recipes/formats.h"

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

std::string list_of(const ReadContext& context, const std::string& folder) {
  return fmt::format("{}/{}/{}_recipes.yml", kConfigs, folder, context.phase);
}

std::string overrides_of(const std::string& folder) {
  return fmt::format("{}/{}/override_recipes.yml", kConfigs, folder);
}

// Gives `read` the top level of a file that may be absent, and fails on the first wrong type that it meets.
template <class Read>
auto read_settings(const platform::Path& tree, const std::string& path, Read read)
    -> Result<std::invoke_result_t<Read, Fields&>> {
  const auto root = fs::exists(tree / path) ? yaml::read_file(tree / path, path) : Value{};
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
  return read_settings(tree, overrides_of(folder), [](Fields& fields) {
    return Overrides{read_reasons(fields, "exempt_models"), read_reasons(fields, "exempt_configs"),
                     read_reasons(fields, "known_issue")};
  });
}

Result<std::vector<std::string>> recipe_paths(const ReadContext& context, const std::string& folder) {
  for (const Discovery& discovery : kDiscoveries) {
    if (discovery.scope == context.phase && discovery.folder == folder) {
      return platform::glob(context.project->tree, fmt::format("examples/{}/**/*.yaml", discovery.examples));
    }
  }
  return read_settings(context.project->tree, list_of(context, folder), [&](Fields& fields) {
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

Result<void> read_folder(ReadContext& context, const std::string& folder, std::set<std::string>& taken,
                         ScopeContents& contents) {
  const auto paths = recipe_paths(context, folder);
  if (!paths) return fail(paths.error());
  if (paths->empty()) return {};
  const platform::Path& tree = context.project->tree;
  const auto overrides = read_overrides(tree, folder);
  if (!overrides) return fail(overrides.error());

  context.suite = folder;
  for (const std::string& path : *paths) {
    if (taken.contains(path)) continue;  // Listed twice.
    if (auto skip = platform::is_present(tree / path)
                        ? exemption(*overrides, path)
                        : SkippedRecipe{path, "it is listed, but there is no such file"}) {
      contents.skipped.push_back(std::move(*skip));
      continue;
    }
    taken.insert(path);
    for (RecipeFile& file : expand_document(context, {.path = path}, yaml::read_file(tree / path, path))) {
      if (!file.skip.empty()) {
        contents.skipped.push_back({path, file.skip, file.recipe.variant});
        continue;
      }
      for (Recipe& job :
           automodel_jobs(context, std::move(file), folder, overrides->known_issue.contains(stem_of(path)))) {
        job.inputs.insert({kLayersFile, list_of(context, folder), overrides_of(folder)});
        contents.recipes.push_back(std::move(job));
      }
    }
  }
  return {};
}

// The code that parses `distributed` has asked for one since June 2026. Unless it can be read, today's rule holds.
bool needs_pipeline_block(const platform::Path& tree) {
  const std::vector<std::string> parsers = platform::glob(tree, "nemo_automodel/recipes/_dist_*.py");
  return parsers.empty() || std::ranges::any_of(parsers, [&](const std::string& path) {
           const auto source = read_python_source(tree / path);
           return !source || has(*source, "`distributed.pipeline`");
         });
}

}  // namespace

bool is_automodel_tree(const platform::Path& tree) { return platform::is_folder(tree / kConfigs); }

Result<void> load_automodel_scopes(ReadContext& context) {
  const platform::Path& tree = context.project->tree;
  if (!is_automodel_tree(tree)) {
    return fail({tree, 0, fmt::format("the format is automodel, but this tree has no {}", kConfigs),
                 "name the root of an Automodel checkout"});
  }
  if (fs::exists(tree / kLayersFile)) {
    auto layers = read_layers(tree / kLayersFile, kLayersFile);
    if (!layers) return fail(layers.error());
    context.layers = std::move(*layers);
  }
  context.known_phases = {"nightly", "release", "convergence", "performance"};
  context.imports_every_target = true;
  // The code that reads the top level, `distributed` and `step_scheduler`.
  Vocabulary vocabulary(tree, {"nemo_automodel/components/training/**/*.py",
                               "nemo_automodel/components/distributed/**/*.py", "nemo_automodel/recipes/**/*.py",
                               "nemo_automodel/components/launcher/**/*.py", "nemo_automodel/cli/*.py"});
  if (vocabulary.has("global_batch_size")) context.vocabulary = std::move(vocabulary);
  context.needs_pipeline_block = needs_pipeline_block(tree);

  constexpr std::string_view kEnding = "_recipes.yml";
  for (const std::string& list : platform::glob(tree, fmt::format("{}/*/*{}", kConfigs, kEnding))) {
    const std::string name = fs::path(list).filename();
    context.known_phases.insert(name.substr(0, name.size() - kEnding.size()));
  }
  context.known_phases.erase("override");
  return {};
}

Result<ScopeContents> read_automodel_scope(ReadContext& context) {
  std::set<std::string> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(context.project->tree / kConfigs)) {
    if (entry.is_directory()) folders.insert(entry.path().filename());
  }
  ScopeContents contents;
  std::set<std::string> taken;
  for (const std::string& folder : folders) {
    if (const auto read = read_folder(context, folder, taken, contents); !read) return fail(read.error());
  }
  return contents;
}

}  // namespace meshci::recipes
