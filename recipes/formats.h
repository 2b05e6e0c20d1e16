#pragma once

// The functions and rules that the rows of format.cpp name.

#include <string>
#include <vector>

#include "common/core/error.h"
#include "common/core/mesh.h"
#include "common/core/recipe.h"
#include "recipes/recipe_file.h"
#include "recipes/torchtitan_run.h"

namespace meshci::recipes {

// native.cpp
// One pattern for each folder that has a YAML file with a `ci:` block.
PatternsByScope native_scopes(const platform::Path& tree);

std::vector<RecipeFile> read_native(ReadContext& context, const std::string& path, Result<Value> document);

// The same as a native recipe, except that it needs no command.
std::vector<RecipeFile> read_automodel_recipe(ReadContext& context, const std::string& path, Result<Value> document);

// automodel.cpp
bool is_automodel_tree(const platform::Path& tree);

Result<void> load_automodel_scopes(ReadContext& context);

// The jobs that NeMo Automodel's own generator emits for a scope, over all of its test folders.
Result<ScopeContents> read_automodel_scope(ReadContext& context);

// autodeploy.cpp
constexpr const char* kAutodeployRegistry = "examples/auto_deploy/model_registry/models.yaml";

bool is_autodeploy_tree(const platform::Path& tree);

// One job for each model of a TensorRT-LLM AutoDeploy registry. Those that are commented out are in quarantine.
std::vector<RecipeFile> read_autodeploy(ReadContext& context, const std::string& path, Result<Value> document);

// torchtitan.cpp
bool is_torchtitan_tree(const platform::Path& tree);
PatternsByScope torchtitan_scopes(const platform::Path& tree);
std::vector<std::string> torchtitan_patterns(const platform::Path& tree);

// Reads a TOML configuration, a Python list of tests, a Python registry of configuration functions, or a YAML recipe
// that names a configuration and overrides it.
std::vector<RecipeFile> read_torchtitan(ReadContext& context, const std::string& path, Result<Value> document);

// torchtitan_settings.cpp
constexpr const char* kConfigFileKey = "job.config_file";
constexpr const char* kModuleKey = "module";
constexpr const char* kFunctionKey = "config";

Layers torchtitan_layers();

// Gives the run the recipe's settings, and returns the whole configuration that it then has. Where a Python
// configuration could not be read for lack of a GPU, that is only the settings, and the recipe has a warning.
Result<Resolved> resolve_torchtitan_run(const platform::Path& tree, RecipeFile& file, TorchtitanRun& run);

extern const MeshRules kAutomodelMeshRules;
extern const MeshRules kTorchtitanMeshRules;

// automodel_jobs.cpp
// The arguments of torchrun.
constexpr const char* kAutomodelCommand = "-m nemo_automodel.cli.app {config}";

constexpr const char* kRobustnessPhase = "checkpoint_robustness";

// The job of one recipe that the test folder `folder` lists, and then its variants.
std::vector<Recipe> automodel_jobs(ReadContext& context, RecipeFile file, const std::string& folder,
                                   bool is_known_issue);

}  // namespace meshci::recipes
