#include <algorithm>

#include <fmt/core.h>

#include "common/core/text.h"
#include "recipes/formats.h"
#include "recipes/toml.h"

namespace meshci::recipes {
namespace {

constexpr const char* kSamplesKey = "training.local_batch_size";
constexpr const char* kTokensKey = "training.num_tokens_per_microbatch_per_dp_rank";

Result<Value> read_base_file(const platform::Path& tree, const TorchtitanRun& run, Recipe& recipe) {
  const std::string path = platform::Path(run.config_file).lexically_normal();
  recipe.inputs.insert(path);
  auto base = read_toml(tree / path, path);
  if (path == recipe.path) return base;
  if (base) return base->without_lines();
  const InputError& error = base.error();
  return fail({recipe.path, 1,
               fmt::format("{}{}: {}", path, error.line > 0 ? fmt::format(":{}", error.line) : "", error.message),
               error.fix.empty() ? "name a TOML file, relative to the tree's root" : error.fix});
}

Result<Value> read_base_function(const TorchtitanRun& run, RecipeFile& file) {
  std::vector<Problem> unused;  // The exporter is meshci's own.
  Fields exported(&run.exported, "", unused);
  if (const auto source = exported.text("source")) file.recipe.inputs.insert(*source);
  const auto error = exported.text("error");
  if (!error) return exported.value("settings") == nullptr ? Value{} : *exported.value("settings");
  const Value* named = file.written.child(kFunctionKey);
  const int line = named != nullptr ? named->line : exported.count("line", INT32_MAX).value_or(1);
  const std::string message = fmt::format("{} of {} raised {}", run.function, run.module, *error);
  if (!exported.flag("is_about_gpus").value_or(false))
    return fail(
        {file.recipe.path, line, message, "repair it, or plan with the Python that its jobs have: see ci.python"});
  file.recipe.problems.push_back({ProblemCode::doubtful_value, Severity::warning,
                                  message + ". It may need a GPU that is not here, so its mesh is not checked", line,
                                  "plan on a machine with the jobs' GPU to have it checked"});
  return Value{};
}

// The trainer refuses a setting that its configuration lacks.
void check_is_field(const Value& setting, const TorchtitanRun& run, Recipe& recipe) {
  const Value* section = run.exported.child("settings");
  if (section == nullptr) return;
  const std::vector<Value>& opaque = run.exported.child("opaque")->children;
  std::string path;
  for (std::string_view rest = setting.key; !rest.empty();) {
    const std::string name(take_until(rest, '.'));
    if (std::ranges::count(opaque, path + name, &Value::text) > 0) return;
    if (const Value* field = section->child(name)) {
      section = field;
      path += name + ".";
      continue;
    }
    std::set<std::string> known;
    for (const Value& field : section->children) known.insert(field.key);
    const auto likely = nearest(name, known);
    std::string fix = likely ? fmt::format("did you mean {}{}?", path, *likely) : "`meshci resolve` lists its fields";
    if (section->is(Value::Kind::null)) fix = "that section is None: write a function that sets it";
    if (setting.key == kSamplesKey) fix = fmt::format("use ci.local_batch_size, or {}", kTokensKey);
    recipe.problems.push_back({ProblemCode::unread_key, Severity::error,
                               fmt::format("{} has no field {}", run.function, setting.key), std::max(setting.line, 1),
                               std::move(fix)});
    return;
  }
}

// ci.local_batch_size counts a rank's sequences. Where batches are counted in tokens, its microbatches share them.
std::optional<Value> as_tokens(const Value& samples, const Value& config, Recipe& recipe) {
  const auto size = [&](const char* key) {
    const Value* value = config.find(key);
    return std::clamp<std::int64_t>(value == nullptr ? 1 : value->as_integer().value_or(1), 1, kMaxBatchSize);
  };
  const std::int64_t microbatches =
      size("parallelism.pipeline_parallel_degree") > 1 ? size("parallelism.num_pp_microbatches") : 1;
  const std::int64_t count = samples.as_integer().value_or(0);
  if (count < 1 || count > kMaxBatchSize || count % microbatches != 0) {
    recipe.problems.push_back(
        {ProblemCode::microbatch_not_divisible, Severity::error,
         fmt::format("ci.local_batch_size {} cannot be shared among {} microbatches", samples.text, microbatches),
         std::max(samples.line, 1), fmt::format("set ci.local_batch_size to a multiple of {}", microbatches)});
    return std::nullopt;
  }
  Value tokens =
      Value::scalar(std::to_string(count / microbatches * size("training.max_context_length")), false, samples.line);
  tokens.key = kTokensKey;
  return tokens;
}

std::vector<Value> own_settings(const RecipeFile& file) {
  std::vector<Value> settings;
  file.resolved.config.for_each_leaf([&](const std::string& key, const Value& value) {
    const bool chooses = key == kConfigFileKey || key == kModuleKey || key == kFunctionKey;
    if (chooses || key == "ci" || key.starts_with("ci.") || value.is(Value::Kind::map)) return;
    settings.emplace_back(value).key = key;
  });
  return settings;
}

}  // namespace

Layers torchtitan_layers() {
  return {.env = {{"MAX_STEPS", "training.steps"},
                  {"LOCAL_BATCH_SIZE", kSamplesKey},
                  {"EP_SIZE", "parallelism.expert_parallel_degree"}}};
}

Result<Resolved> resolve_torchtitan_run(const platform::Path& tree, RecipeFile& file, TorchtitanRun& run) {
  const std::vector<Value> flags = settings_in_flags(run.words);
  for (const Value& flag : flags) run.config_file = flag.key == kConfigFileKey ? flag.text : run.config_file;
  auto base = run.config_file.empty() ? read_base_function(run, file) : read_base_file(tree, run, file.recipe);
  if (!base) return fail(base.error());

  Resolved resolved{std::move(*base)};
  const std::string base_name = run.module.empty() ? run.config_file : run.module + "." + run.function;
  for (const Value& section : resolved.config.children) resolved.overrides.push_back({section.key, base_name});
  for (const Value& flag : flags) resolved.set({flag.key, "override_args"}, flag);

  const bool counts_tokens = !run.takes_flags || resolved.config.find(kTokensKey) != nullptr;
  const auto apply = [&](const Value& setting, const std::string& written_key) {
    const Override* source = file.resolved.source_of(written_key);
    check_is_field(setting, run, file.recipe);
    resolved.set({setting.key, source != nullptr ? source->layer : "recipe", source != nullptr ? source->spelling : ""},
                 setting);
    std::erase_if(run.settings, [&](const Value& earlier) { return earlier.key == setting.key; });
    run.settings.push_back(setting);
  };
  std::optional<Value> samples;
  for (Value& setting : own_settings(file)) {
    // The trainer's flags may have hyphens, but the fields of its configuration have underscores.
    const std::string written_key = setting.key;
    std::ranges::replace(setting.key, '-', '_');
    const Override* source = file.resolved.source_of(written_key);
    if (counts_tokens && setting.key == kSamplesKey && source != nullptr && source->layer.starts_with("env.")) {
      samples = setting;
    } else {
      apply(setting, written_key);
    }
  }
  if (!samples) return resolved;
  if (resolved.config.find("training.max_context_length") == nullptr) {
    return fail({file.recipe.path, std::max(samples->line, 1),
                 "ci.local_batch_size cannot be turned into tokens, since the length of a sequence is not known",
                 fmt::format("set {} in its place", kTokensKey)});
  }
  if (const auto tokens = as_tokens(*samples, resolved.config, file.recipe)) {
    apply(*tokens, kSamplesKey);
    resolved.overrides.back().spelling = fmt::format("{} (in place of ci.local_batch_size)", kTokensKey);
  }
  return resolved;
}

}  // namespace meshci::recipes
