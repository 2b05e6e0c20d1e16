#include "recipes/recipe_file.h"

#include <algorithm>

#include "recipes/templates.h"

namespace meshci::recipes {
namespace {

bool is_ci_key(const Value& value) { return value.key.starts_with("ci."); }

void erase_keys(Value& map, std::initializer_list<std::string_view> keys) {
  std::erase_if(map.children, [&](const Value& entry) { return std::ranges::count(keys, entry.key) > 0; });
}

// Some keys exclude each other. If a recipe sets ci.nodes, for example, the scope's ci.world_size is dropped.
void drop_overridden_defaults(Value& defaults, const Value& own) {
  const auto sets = [&](const std::string& key) {
    return own.child(key) != nullptr || own.find("matrix." + key) != nullptr;
  };
  if (sets("nodes") || sets("world_size")) erase_keys(defaults, {"nodes", "world_size"});
  if (sets("command")) erase_keys(defaults, {"probe"});
  if (sets("probe")) erase_keys(defaults, {"command", "launcher"});
}

void name_cell(Recipe& recipe, const MatrixCell& values) {
  std::string text = to_text(values);
  recipe.matrix = values;
  recipe.variant = recipe.variant ? *recipe.variant + "," + text : text;
  std::ranges::replace(text, '/', '-');
  if (recipe.name.empty()) recipe.name = platform::Path(recipe.path).replace_extension();
  recipe.name += "_" + text;
  for (const MatrixValue& value : values) recipe.work.variables[variable_of(value)] = value.value;
}

// Only a framework's own checkout has its golden files, so this goes by the project's format and not by ci.format.
std::string default_golden(const ReadContext& context, const platform::Path& recipe) {
  const Variables names = {
      {"suite", context.suite}, {"folder", recipe.parent_path().filename()}, {"stem", recipe.stem()}};
  return fill_template(context.project->format->default_golden, names, Time());
}

RecipeFile read_cell(const ReadContext& context, Recipe seed, Value document, Cell cell) {
  RecipeFile file{.recipe = std::move(seed), .cell = std::move(cell), .written = std::move(document), .readable = true};
  Recipe& recipe = file.recipe;
  if (!file.cell.values.empty()) name_cell(recipe, file.cell.values);
  for (const Value& value : file.cell.overrides) {
    if (!is_ci_key(value)) continue;
    file.written.set(value.key, value);
    // The variable that such a key stands for would win over it, in every cell alike.
    Value* variables = file.written.child("ci")->child("env_vars");
    for (const auto& [key, variable] : kKeysForVariables) {
      if (variables != nullptr && value.key == std::string("ci.") + key) erase_keys(*variables, {variable});
    }
  }
  file.extras = read_ci_block(file.written, context.known_phases, recipe);
  if (file.extras.node_multiplier) recipe.nominal_ranks_per_node = context.project->nominal_gpus_per_node;
  if (!file.extras.known_issue_id.empty() && !recipe.allow_failure) {
    (context.project->with_known_issues ? recipe.quarantine : file.skip) = kKnownIssue + file.extras.known_issue_id;
  }
  file.resolved = resolve_phase(context, file, context.phase);
  Expectation& expected = recipe.work.expectation;
  expected.steps = steps_asked_by(*context.format, file.resolved.config);
  if (expected.golden.empty() && recipe.matrix.empty()) expected.golden = default_golden(context, recipe.path);
  return file;
}

}  // namespace

std::vector<RecipeFile> expand_document(const ReadContext& context, Recipe seed, Result<Value> document) {
  if (!document) {
    seed.problems.push_back(to_problem(document.error()));
    return {{.recipe = std::move(seed)}};
  }
  if (const Value* own = document->child("ci");
      !context.scope.ci.children.empty() &&
      (own == nullptr || own->is(Value::Kind::map) || own->is(Value::Kind::null))) {
    Value ci = context.scope.ci;
    if (own != nullptr) {
      drop_overridden_defaults(ci, *own);
      ci.line = own->line;
      ci.merge(*own);
    }
    document->set("ci", std::move(ci));
  }
  std::vector<RecipeFile> files;
  std::vector<Cell> cells = cells_of(*document, seed.problems);
  files.reserve(cells.size());
  for (Cell& cell : cells) {
    files.push_back(
        read_cell(context, seed, &cell == &cells.back() ? std::move(*document) : *document, std::move(cell)));
  }
  return files;
}

const Format& format_of(const ReadContext& context, const Value* document) {
  const Format& of_project = *context.project->format;
  std::vector<Problem> unused;  // read_ci_block reports them.
  for (const Value* ci : {document == nullptr ? nullptr : document->child("ci"), &context.scope.ci}) {
    Fields fields(ci, "ci", unused);
    if (const Format* named = read_ci_format(fields); named != nullptr && of_project.obeys_ci_format) return *named;
  }
  return of_project;
}

Resolved resolve_phase(const ReadContext& context, const RecipeFile& file, const std::string& phase) {
  Resolved resolved =
      apply_layers(context.layers, phase, stem_of(file.recipe.path), file.extras.variables, file.written);
  for (const Value& value : file.cell.overrides)
    resolved.set({value.key, "ci.matrix", value.key + " under ci.matrix"}, value);
  // Automodel's loader would import every cell's targets.
  if (Value* ci = resolved.config.child("ci"); ci != nullptr && !file.cell.values.empty()) {
    std::erase_if(ci->children, [](const Value& entry) { return entry.key == "matrix"; });
  }
  return resolved;
}

std::optional<std::int64_t> steps_asked_by(const Format& format, const Value& config) {
  std::vector<std::string> keys = format.step_count_keys;
  keys.insert(keys.end(), {"ci.max_steps", "ci.env_vars.MAX_STEPS"});
  for (const std::string& key : keys) {
    const Value* value = config.find(key);
    if (const auto steps = value == nullptr ? std::nullopt : value->as_integer(); steps > 0) return steps;
  }
  return std::nullopt;
}

std::string stem_of(const std::string& path) { return platform::Path(path).stem(); }

}  // namespace meshci::recipes
