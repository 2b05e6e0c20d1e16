#include "recipes/recipe_file.h"

#include <algorithm>

#include "common/yaml/yaml.h"
#include "recipes/expectation_block.h"

namespace meshci::recipes {
namespace {

bool is_ci_key(const Value& value) { return value.key.starts_with("ci."); }

void erase_keys(Value& map, std::initializer_list<std::string_view> keys) {
  std::erase_if(map.children, [&](const Value& entry) { return std::ranges::count(keys, entry.key) > 0; });
}

// Of two keys that say the same thing, a recipe's one replaces the scope's other.
void give_way(Value& defaults, const Value& own) {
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
  recipe.work.expectation.steps = steps_asked_by(file.resolved.config);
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
      give_way(ci, *own);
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

std::vector<RecipeFile> read_recipe_file(const ReadContext& context, const std::string& path) {
  return expand_document(context, {.path = path}, yaml::read_file(context.project->tree / path, path));
}

Format format_of(const ReadContext& context, const Value* document) {
  std::vector<Problem> unused;  // read_ci_block reports them.
  for (const Value* ci : {document == nullptr ? nullptr : document->child("ci"), &context.scope.ci}) {
    if (ci == nullptr || !ci->is(Value::Kind::map)) continue;
    if (const auto chosen = Fields(ci, "ci", unused).choice("format", kRecipeFormats))
      return static_cast<Format>(*chosen);
  }
  return context.project->format;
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

std::string stem_of(const std::string& path) { return platform::Path(path).stem(); }

}  // namespace meshci::recipes
