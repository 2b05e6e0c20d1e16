#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/platform/files.h"
#include "common/platform/tree.h"
#include "common/yaml/yaml.h"
#include "recipes/blocks.h"
#include "recipes/config_checks.h"
#include "recipes/formats.h"
#include "recipes/toml.h"

namespace meshci::recipes {
namespace {

constexpr const char* kTestLists = "tests/integration_tests/*.py";
constexpr const char* kUsualBase = "tests/integration_tests/base_config.toml";

// The project's Python comes first, since the job's may exist only in its container.
std::string python_for(const Project& project, const std::string& of_job) {
  if (project.python) return *project.python;
  return of_job.empty() ? "python3" : (project.tree / of_job).string();
}

std::string python_of_scope(const ReadContext& context) {
  const Value* python = context.scope.ci.child("python");
  return python_for(*context.project, python == nullptr ? "" : python->text);
}

std::string text_at(const Value& config, const char* key) {
  const Value* value = config.find(key);
  return value == nullptr || value->is(Value::Kind::null) ? "" : value->text;
}

// Empty unless the recipe names a function.
std::string request_of(const RecipeFile& file) {
  const std::string module = text_at(file.resolved.config, kModuleKey);
  const std::string function = text_at(file.resolved.config, kFunctionKey);
  return module.empty() || function.empty() ? "" : module + ":" + function;
}

// Tells the exporter all that the scope will ask, so that each Python starts only once.
void queue_requests_of_scope(ReadContext& context) {
  for (const std::string& path : context.paths) {
    auto document = yaml::read_file(context.project->tree / path, path);
    if (&format_of(context, document ? &*document : nullptr) != context.format) continue;
    if (path.ends_with(".py")) context.exports.expect(python_of_scope(context), path);
    for (const RecipeFile& file : expand_document(context, {.path = path}, std::move(document))) {
      if (const std::string request = request_of(file); !request.empty() && file.skip.empty())
        context.exports.expect(python_for(*context.project, file.recipe.work.python), request);
    }
  }
}

Result<Value> export_of(ReadContext& context, const std::string& python, const std::string& request) {
  if (context.exports.is_unused()) queue_requests_of_scope(context);
  if (const auto& answer = context.exports.answer(python, request)) return *answer;
  return fail({request, 1, fmt::format("{} could not be run to read {}, or did not finish", python, request),
               "set ci.python, or `python` in the project file, to one that has torchtitan"});
}

bool takes_flags(const Value& answer) { return text_at(answer, "takes_flags") != "false"; }

std::optional<Mesh> mesh_of(const ReadContext& context, const Resolved& resolved, const TorchtitanRun& run,
                            Recipe& recipe) {
  if (run.exported.child("error") != nullptr) return std::nullopt;
  auto mesh = read_torchtitan_mesh(context.format->rules(), resolved, run.takes_flags, recipe.places, recipe.problems);
  const Value* experts = run.exported.child("experts");
  // Only since release 0.4 does torchtitan enforce the rules about the number of experts.
  if (mesh && !run.takes_flags && experts != nullptr) mesh->experts = experts->as_integer();
  return mesh;
}

// torchtitan points the flight recorder at a folder of its own choosing, whatever the environment says.
void note_dump_folder(const Value& config, Work& work) {
  const Value* named = config.find("comm.save_traces_folder");
  const platform::Path folder = platform::Path(named == nullptr ? "comm_traces" : named->text).lexically_normal();
  const bool is_inside = folder.is_relative() && folder.has_filename() && *folder.begin() != ".." && folder != ".";
  if (is_inside && std::ranges::count(work.dump_folders, folder.string()) == 0) work.dump_folders.push_back(folder);
}

void finish(const ReadContext& context, std::vector<TorchtitanRun> runs, RecipeFile& file) {
  Recipe& recipe = file.recipe;
  recipe.stage = "test";
  std::optional<Resolved> first;
  for (std::size_t turn = 0; turn < runs.size() && file.readable; ++turn) {
    TorchtitanRun& run = runs[turn];
    auto resolved = resolve_torchtitan_run(context.project->tree, file, run);
    if (!resolved) {
      recipe.problems.push_back(to_problem(resolved.error()));
      file.readable = false;
      break;
    }
    note_dump_folder(resolved->config, recipe.work);
    if (turn == 0) {
      // Flags alone are laid over a configuration that only the trainer can read.
      if (run.config_file.empty() && run.module.empty()) recipe.mesh_severity = Severity::warning;
      recipe.mesh = mesh_of(context, *resolved, run, recipe);
      // A YAML recipe's own keys, since those of its TOML file have no lines there.
      if (run.module.empty())
        check_torchtitan_keys(run.config_file == recipe.path ? resolved->config : file.resolved.config, recipe);
      check_project_rules(context, resolved->config, recipe);
      first = std::move(*resolved);
    } else if (Recipe later; const auto mesh = mesh_of(context, *resolved, run, later)) {
      recipe.later_phases.push_back({fmt::format("run {}", turn + 1), *mesh, later.places});
    }
  }
  if (first) file.resolved = std::move(*first);
  if (runs.size() == 1) recipe.work.expectation.steps = steps_asked_by(*context.format, file.resolved.config);
  if (recipe.work.command.empty()) set_torchtitan_command(runs, context.project->tree, recipe);
}

std::vector<RecipeFile> finish_all(const ReadContext& context, const std::vector<TorchtitanRun>& runs,
                                   std::vector<RecipeFile> files) {
  for (RecipeFile& file : files) finish(context, runs, file);
  return files;
}

std::vector<RecipeFile> read_configuration(const ReadContext& context, const std::string& path) {
  const auto toml = read_toml(context.project->tree / path, path);
  const auto has = [&](const char* section) { return toml->child(section) != nullptr; };
  if (toml && std::ranges::none_of(std::array{"job", "model", "training", "parallelism"}, has)) {
    return {{.recipe = {.path = path}, .skip = "it is not a torchtitan configuration"}};
  }
  return finish_all(context, {{.config_file = path}}, expand_document(context, {.path = path}, Value{}));
}

Result<TorchtitanRun> run_named_by(ReadContext& context, const RecipeFile& file) {
  const Value& config = file.resolved.config;
  const std::string request = request_of(file);
  TorchtitanRun run{text_at(config, kConfigFileKey), text_at(config, kModuleKey), text_at(config, kFunctionKey)};
  if (run.config_file.empty() == request.empty()) {
    return fail(
        {file.recipe.path, 1,
         request.empty() ? "it names no configuration" : "it names both a function and a TOML file",
         "give `module` and `config`, as in `module: llama3` and `config: llama3_8b`, or else job.config_file"});
  }
  if (request.empty()) return TorchtitanRun{.config_file = run.config_file};
  return export_of(context, python_for(*context.project, file.recipe.work.python), request).map([&](Value answer) {
    run.takes_flags = takes_flags(answer);
    run.exported = std::move(answer);
    return run;
  });
}

// A registry's function is a test of one run, which says nothing of its size.
std::vector<RecipeFile> read_test(const ReadContext& context, Recipe seed, const Value& test,
                                  const TorchtitanRun& usual) {
  std::vector<Problem> unused;  // The exporter is meshci's own.
  if (text_at(test, "disabled") == "true") seed.quarantine = "it is disabled in its list";
  std::vector<TorchtitanRun> runs;
  for (const Value& exported : test.child("runs")->children) {
    const std::string module = text_at(exported, "module");
    runs.push_back({module.empty() ? usual.config_file : "", module, text_at(exported, "config"),
                    text_at(exported, "entrypoint"), usual.takes_flags, exported,
                    Fields(&exported, "", unused).texts("words")});
  }
  if (runs.empty()) return {{.recipe = std::move(seed), .skip = "it has no runs"}};
  Value document;
  if (const Value* ranks = test.child("ngpu")) {
    seed.places.spellings["ci.world_size"] = "ngpu";
    document.set("ci.world_size", *ranks);
  }
  return finish_all(context, runs, expand_document(context, std::move(seed), std::move(document)));
}

std::vector<RecipeFile> read_tests(ReadContext& context, const std::string& path) {
  auto answer = export_of(context, python_of_scope(context), path);
  if (answer && answer->child("tests") == nullptr) {
    answer = fail({path, static_cast<int>(answer->child("line")->as_integer().value_or(1)),
                   "reading this file raised " + text_at(*answer, "error"),
                   "repair it, or set ci.python, or `python` in the project file, to one that has torchtitan"});
  }
  if (!answer) return finish_all(context, {}, expand_document(context, {.path = path}, answer));
  const TorchtitanRun usual{.config_file = context.scope.base_config.value_or(
                                platform::is_present(context.project->tree / kUsualBase) ? kUsualBase : ""),
                            .takes_flags = takes_flags(*answer)};
  // Every model's registry has the same name.
  const platform::Path file = path;
  const std::string family = file.stem() == "config_registry" ? file.parent_path().filename() : file.stem();
  std::vector<RecipeFile> files;
  std::map<std::string, int> uses;
  for (const Value& test : answer->child("tests")->children) {
    // The name is the key of its history.
    std::string name = text_at(test, "name");
    if (const int use = ++uses[name]; use > 1) name += fmt::format("_{}", use);
    Recipe seed{.path = path, .variant = name, .name = fmt::format("{}/{}", family, name)};
    std::ranges::move(read_test(context, std::move(seed), test, usual), std::back_inserter(files));
  }
  if (!files.empty()) return files;
  return {
      {.recipe = {.path = path}, .skip = "it has neither a list of tests nor a function that gives a configuration"}};
}

std::vector<RecipeFile> read_torchtitan_recipe(ReadContext& context, const std::string& path, Result<Value> document) {
  std::vector<RecipeFile> files = expand_document(context, {.path = path}, std::move(document));
  for (RecipeFile& file : files) {
    std::vector<TorchtitanRun> runs;
    if (file.readable && file.skip.empty()) {
      auto run = run_named_by(context, file);
      file.readable = run.has_value();
      run ? runs.push_back(std::move(*run)) : file.recipe.problems.push_back(to_problem(run.error()));
    }
    finish(context, std::move(runs), file);
  }
  return files;
}

// The matching files that hold lists of tests. One that cannot be read is kept, so that no test is lost silently.
std::vector<std::string> torchtitan_lists(const platform::Path& tree, const std::string& pattern) {
  static const RE2 builder(R"((?m)^def build_\w*tests?_list\()", RE2::Latin1);
  std::vector<std::string> paths = platform::glob(tree, pattern);
  std::erase_if(paths, [&](const std::string& path) {
    const auto source = read_python_source(tree / path);
    return source && !RE2::PartialMatch(*source, builder);
  });
  return paths;
}

}  // namespace

bool is_torchtitan_tree(const platform::Path& tree) {
  return platform::is_present(tree / "run_train.sh") && platform::is_present(tree / "torchtitan");
}

// A tree without Python lists of tests is old enough to have TOML files.
PatternsByScope torchtitan_scopes(const platform::Path& tree) {
  PatternsByScope scopes;
  for (const auto& [scope, pattern] :
       {std::pair("nightly", kTestLists), std::pair("experiments", "torchtitan/**/tests/integration_tests*.py")}) {
    for (const std::string& path : torchtitan_lists(tree, pattern)) scopes[scope].insert(path);
  }
  scopes.try_emplace("nightly", std::set<std::string>{"torchtitan/**/*.toml"});
  return scopes;
}

std::vector<std::string> torchtitan_patterns(const platform::Path& tree) {
  const bool has_toml = !platform::glob(tree, "torchtitan/**/train_configs/*.toml").empty();
  auto lists = has_toml ? std::vector<std::string>() : torchtitan_lists(tree, kTestLists);
  return lists.empty() ? std::vector<std::string>{"**/*.toml"} : lists;
}

std::vector<RecipeFile> read_torchtitan(ReadContext& context, const std::string& path, Result<Value> document) {
  if (path.ends_with(".toml")) return read_configuration(context, path);
  if (path.ends_with(".py")) return read_tests(context, path);
  return read_torchtitan_recipe(context, path, std::move(document));
}

}  // namespace meshci::recipes
