#include "common/platform/tree.h"
#include "common/yaml/yaml.h"
#include "recipes/config_checks.h"
#include "recipes/formats.h"

namespace meshci::recipes {
namespace {

void require_command(RecipeFile& file) {
  if (file.recipe.work.command.find_first_not_of(" \t\r\n") != std::string::npos) return;
  const Value* ci = file.written.child("ci");
  const Value* command = file.written.find("ci.command");
  // A wrong type has been reported already.
  if (ci != nullptr && !ci->is(Value::Kind::map) && !ci->is(Value::Kind::null)) return;
  if (command != nullptr && (command->is(Value::Kind::map) || command->is(Value::Kind::list))) return;
  if (const Value* probe = file.written.find("ci.probe"); probe != nullptr && probe->is(Value::Kind::list)) return;
  file.recipe.problems.push_back(
      {ProblemCode::invalid_recipe, Severity::error, "ci.command is missing", ci == nullptr ? 1 : ci->line,
       "add one under `ci:`, such as `command: python3 train.py --config {config}`, or a `probe:`"});
}

std::vector<RecipeFile> read_with_automodel_keys(ReadContext& context, const std::string& path, Result<Value> document,
                                                 bool has_default_command) {
  std::vector<RecipeFile> files = expand_document(context, {.path = path}, std::move(document));
  for (RecipeFile& file : files) {
    file.recipe.stage = "test";
    if (!file.readable) continue;
    if (Work& work = file.recipe.work; has_default_command && work.command.empty()) {
      work.command = kAutomodelCommand;
      work.launcher = Launcher::torchrun;
    }
    require_command(file);
    // A recipe with neither section claims no mesh, and must not be held to a default batch size that it does not have.
    const Value& config = file.resolved.config;
    const bool has_mesh = config.child("distributed") != nullptr ||
                          config.find("step_scheduler.global_batch_size") != nullptr ||
                          config.find("step_scheduler.local_batch_size") != nullptr;
    file.recipe.mesh = check_config(context, file.resolved, has_mesh, file.recipe);
  }
  return files;
}

}  // namespace

PatternsByScope native_scopes(const platform::Path& tree) {
  PatternsByScope scopes;
  for (const platform::Path path : platform::glob(tree, "**/*.y*ml")) {
    const auto document = yaml::read_file(tree / path, path);
    if (document && document->child("ci") != nullptr)
      scopes["nightly"].insert(path.parent_path() / ("*" + path.extension().string()));
  }
  return scopes;
}

std::vector<RecipeFile> read_native(ReadContext& context, const std::string& path, Result<Value> document) {
  return read_with_automodel_keys(context, path, std::move(document), false);
}

std::vector<RecipeFile> read_automodel_recipe(ReadContext& context, const std::string& path, Result<Value> document) {
  return read_with_automodel_keys(context, path, std::move(document), true);
}

}  // namespace meshci::recipes
