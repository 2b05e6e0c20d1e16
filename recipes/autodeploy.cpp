#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/core/text.h"
#include "common/platform/encoding.h"
#include "common/platform/files.h"
#include "common/yaml/yaml.h"
#include "recipes/config_checks.h"
#include "recipes/formats.h"

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

constexpr const char* kScript = "examples/auto_deploy/build_and_run_ad.py";

struct Entry {
  Value fields;
  std::string quarantine;
};

// Finds the entries that have been turned into comments, each with the comment above it as its reason.
class CommentReader {
 public:
  std::vector<Entry> read(const std::string& text, int after_line) {
    int number = 0;
    for (const std::string_view line : split(text, '\n')) {
      if (++number > after_line) take(std::string(line), number);
    }
    end_entry();
    return std::move(entries_);
  }

 private:
  void take(const std::string& line, int number) {
    static const RE2 comment(R"(\s*#+\s*(.*?)\s*)");
    static const RE2 start(R"(- +(name:.*))");
    static const RE2 field(R"([a-z_]+:(\s*\[.*| +\S+)?(\s+#.*)?)");
    static const RE2 more(R"((- +)?["']?[\w./-]+\.ya?ml\b.*|\])");
    static const RE2 banner(R"([-=]{3}.*|)");
    std::string said;
    std::string first;
    if (!RE2::FullMatch(line, comment, &said) || RE2::FullMatch(said, banner)) {
      end_entry();
      const bool is_gap = line.find_first_not_of("# \t") == std::string::npos;
      if (!is_gap || reason_.find("DISABLED") == std::string::npos) reason_.clear();
    } else if (RE2::FullMatch(said, start, &first)) {
      end_entry();
      yaml_ = first + "\n";
      line_ = number;
    } else if (!yaml_.empty() && (RE2::FullMatch(said, field) || RE2::FullMatch(said, more))) {
      yaml_ += (RE2::FullMatch(said, field) ? "" : "  ") + said + "\n";
    } else {
      end_entry();
      reason_ += (reason_.empty() ? "" : " ") + said;
    }
  }

  void end_entry() {
    static const RE2 marker(R"(^.*?\bDISABLED\b[:\s-]*)");
    if (yaml_.empty()) return;
    // What a comment holds need not be YAML. Its first line may still be.
    auto fields = yaml::parse(yaml_, "");
    if (!fields) fields = yaml::parse(yaml_.substr(0, yaml_.find('\n')), "");
    RE2::Replace(&reason_, marker, "");
    if (fields) {
      entries_.push_back(
          {fields->without_lines(), reason_.empty() ? "it is commented out, with no reason given" : reason_});
      entries_.back().fields.line = line_;
    }
    yaml_.clear();
    reason_.clear();
  }

  std::vector<Entry> entries_;
  std::string reason_;
  std::string yaml_;  // The text of the entry so far.
  int line_ = 0;
};

struct Model {
  Recipe seed;
  std::string name;
  std::vector<std::string> files;
  Resolved merged;
  int line = 0;
};

void merge_files(const ReadContext& context, Fields& fields, Model& model) {
  for (const std::string& name : fields.texts("yaml_extra")) {
    const std::string path = (platform::Path(model.seed.path).parent_path() / "configs" / name).lexically_normal();
    model.files.push_back(path);
    model.seed.inputs.insert(path);
    const auto config = yaml::read_file(context.project->tree / path, path);
    if (!config) {
      const InputError& error = config.error();
      fields.error(
          "yaml_extra",
          fmt::format("names {}{}: {}", path, error.line > 0 ? fmt::format(":{}", error.line) : "", error.message),
          error.fix.empty() ? "name a file in configs/, beside the registry" : error.fix);
      continue;
    }
    config->for_each_leaf(
        [&](const std::string& key, const Value& /*value*/) { model.merged.overrides.push_back({key, path}); });
    model.merged.config.merge(config->without_lines());
  }
}

Model read_model(const ReadContext& context, const std::string& path, const Entry& entry) {
  Model model{.seed = {.path = path, .quarantine = entry.quarantine, .stage = "deploy"}, .line = entry.fields.line};
  Fields fields(&entry.fields, "models[]", model.seed.problems);
  model.name = fields.required_text("name");
  const auto id = fields.text("config_id");
  model.seed.variant = id ? model.name + "," + *id : model.name;
  model.seed.name = model.name.empty() ? "unnamed" : model.name + (id ? "_" + *id : "");
  model.seed.places.lines["ci"] = model.line;
  model.seed.places.spellings["ci.nproc_per_node"] = "world_size";
  merge_files(context, fields, model);
  fields.warn_of_unread_keys();
  return model;
}

// One process starts all the ranks, so they must be on one node. A world_size of 0 runs the model in that process.
int ranks_of(const Value& config, Recipe& recipe, int line) {
  std::vector<Problem> problems;
  Fields fields(&config, "", problems);
  const auto world = fields.integer("world_size", 0, kMaxRanksPerNode);
  const auto tp = fields.integer("tensor_parallel_size", 0, kMaxRanksPerNode);
  if (world && tp && *tp > std::max<std::int64_t>(*world, 1)) {
    fields.warn(ProblemCode::doubtful_value, "tensor_parallel_size",
                fmt::format("is {}, but world_size is {}", *tp, *world), "keep only world_size");
  }
  for (Problem& problem : problems) recipe.problems.emplace_back(std::move(problem)).line = line;
  return std::max(static_cast<int>(world.value_or(tp.value_or(1))), 1);
}

void finish(const ReadContext& context, const Model& model, RecipeFile& file) {
  Recipe& recipe = file.recipe;
  std::string command = fmt::format("python3 {} --model {}", kScript, shell_word(model.name));
  for (const std::string& path : model.files) command += " --args.yaml-extra " + shell_word(path);

  // The scope's `ci:` block may set more.
  if (recipe.world)
    file.resolved.set({"world_size", "ci.world_size"}, Value::scalar(std::to_string(*recipe.world), false));
  Resolved resolved = model.merged;
  file.resolved.config.for_each_leaf([&](const std::string& key, const Value& value) {
    if (key.starts_with("ci.") || !value.is(Kind::scalar)) return;
    const Override* source = file.resolved.source_of(key);
    resolved.set({key, source == nullptr ? "ci" : source->layer}, value);
    command += " " + shell_word(fmt::format("--args.{}={}", key, value.text));
  });
  file.resolved = std::move(resolved);

  recipe.world.reset();
  recipe.nominal_ranks_per_node.reset();
  recipe.nodes = 1;
  recipe.ranks_per_node = ranks_of(file.resolved.config, recipe, model.line);
  check_project_rules(context, file.resolved.config, recipe);
  for (Problem& problem : recipe.problems) problem.line = std::max(problem.line, model.line);
  if (recipe.work.command.empty()) {
    recipe.work.command = std::move(command);
    recipe.work.launcher = Launcher::node;
  }
}

Result<std::vector<Entry>> read_entries(const platform::Path& tree, const std::string& path, const Value& root) {
  const Value* models = root.child("models");
  const auto is_map = [](const Value& item) { return item.is(Kind::map); };
  if (models == nullptr ||
      !(models->is(Kind::null) || (models->is(Kind::list) && std::ranges::all_of(models->children, is_map)))) {
    return fail({path, models == nullptr ? 1 : models->line, "models must be a list of maps",
                 "write each like `- {name: org/model, yaml_extra: [a.yaml]}`"});
  }
  const auto text = platform::read_text(tree / path, yaml::kMaxBytes);
  if (!text) return fail(text.error());
  std::vector<Entry> entries = CommentReader().read(*text, models->line);
  for (const Value& model : models->children) entries.push_back({model});
  return entries;
}

}  // namespace

bool is_autodeploy_tree(const platform::Path& tree) { return platform::is_present(tree / kAutodeployRegistry); }

std::vector<RecipeFile> read_autodeploy(ReadContext& context, const std::string& path, Result<Value> document) {
  auto entries =
      std::move(document).and_then([&](const Value& root) { return read_entries(context.project->tree, path, root); });
  if (!entries) return expand_document(context, {.path = path, .stage = "deploy"}, fail(entries.error()));
  // A model may be listed again with other files, and each needs a history of its own. Enabled ones are numbered first,
  // so that deleting a comment renames no job.
  std::ranges::sort(*entries, {},
                    [](const Entry& entry) { return std::pair(!entry.quarantine.empty(), entry.fields.line); });
  std::vector<Model> models;
  std::map<std::string, int> uses;
  for (const Entry& entry : *entries) {
    Recipe& seed = models.emplace_back(read_model(context, path, entry)).seed;
    if (const int use = ++uses[*seed.variant]; use > 1) {
      *seed.variant += fmt::format(",{}", use);
      seed.name += fmt::format("_{}", use);
    }
  }
  std::ranges::stable_sort(models, {}, &Model::line);

  std::vector<RecipeFile> files;
  for (const Model& model : models) {
    for (RecipeFile& file : expand_document(context, model.seed, Value{})) {
      finish(context, model, file);
      files.push_back(std::move(file));
    }
  }
  return files;
}

}  // namespace meshci::recipes
