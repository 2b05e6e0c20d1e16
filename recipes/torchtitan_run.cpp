#include "recipes/torchtitan_run.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"
#include "common/yaml/yaml.h"
#include "recipes/torchrun.h"

namespace meshci::recipes {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kOverrides =
#include "torchtitan_overrides.py.inc"
    ;
constexpr const char* kOverridesModule = "meshci_recipe";
constexpr std::string_view kUsualEntrypoint = "torchtitan.train";
constexpr std::string_view kSelfLaunching = "torchtitan.rl.train";
constexpr std::string_view kOutputMark = "{output}";  // The exporter's word for the job's own folder.

std::string as_trainer_flag(const Value& value) {
  std::string key = value.key;
  if (const auto state = value.as_flag(); state && !value.quoted && !value.as_integer()) {
    return "--" + (*state ? key : key.insert(key.rfind('.') + 1, "no-"));
  }
  Words items;
  std::ranges::transform(value.children, std::back_inserter(items), &Value::text);
  if (value.is(Value::Kind::list)) return fmt::format("--{}={}", key, fmt::join(items, ","));
  return fmt::format("--{}={}", key, value.is(Value::Kind::null) ? "None" : value.text);
}

// A subcommand is a word such as `activation-checkpoint:none`. The flags after it belong to it.
bool is_subcommand(std::string word, const TorchtitanRun& run) {
  std::ranges::replace(word, '-', '_');
  const std::size_t colon = word.find(':');
  return colon != std::string::npos && run.exported.find("settings." + word.substr(0, colon)) != nullptr;
}

std::string arguments_of(const TorchtitanRun& run) {
  Words words = run.words;
  if (run.takes_flags) {
    const auto end = std::ranges::find_if(words, [&](const std::string& word) { return is_subcommand(word, run); });
    std::ranges::transform(run.settings, std::inserter(words, end), as_trainer_flag);
  }
  const char* output = !run.takes_flags          ? "--output-dir"
                       : run.config_file.empty() ? "--dump_folder"
                                                 : "--job.dump_folder";
  std::string text = fmt::format(R"( {} "$MESHCI_OUTPUT_DIR")", output);
  for (const std::string& word : words) {
    text += word.starts_with(kOutputMark) ? R"( "$MESHCI_OUTPUT_DIR")" + shell_word(word.substr(kOutputMark.size()))
                                          : " " + shell_word(word);
  }
  return text;
}

std::string by_script(const TorchtitanRun& run) {
  std::string choice = run.config_file.empty() ? "" : fmt::format("CONFIG_FILE={} ", shell_word(run.config_file));
  if (!run.module.empty())
    choice = fmt::format("MODULE={} CONFIG={} ", shell_word(run.module), shell_word(run.function));
  return choice + "NGPU=$NPROC_PER_NODE LOG_RANK=$(seq -s, 0 $((NPROC_PER_NODE - 1))) ./run_train.sh" +
         arguments_of(run);
}

std::string by_module(const TorchtitanRun& run, std::size_t turn) {
  std::string choice = run.config_file.empty() ? "" : " --job.config_file " + shell_word(run.config_file);
  if (!run.module.empty())
    choice = fmt::format(" --module {} --config {}", shell_word(run.module), shell_word(run.function));
  return fmt::format("{} -m {}{}{}", run.entrypoint == kSelfLaunching ? "python3" : torchrun_command(turn),
                     run.entrypoint.empty() ? kUsualEntrypoint : shell_word(run.entrypoint), choice, arguments_of(run));
}

// Has the run take its configuration from a function of the job's own module, which applies the settings.
void move_settings_to_module(std::size_t turn, TorchtitanRun& run, Work& work) {
  const auto literal = [](const std::string& text) { return yaml::json_text(Value::scalar(text, true)); };
  const std::string function = fmt::format("phase_{}", turn + 1);
  work.modules.try_emplace(kOverridesModule, kOverrides).first->second += fmt::format(
      "\n\ndef {}() -> Any:\n    return configured({}, {}, {})\n", function, literal(run.module), literal(run.function),
      literal(yaml::json_text({.kind = Value::Kind::map, .children = run.settings})));
  run.module = kOverridesModule;
  run.function = function;
}

}  // namespace

std::vector<Value> settings_in_flags(const Words& words) {
  std::vector<Value> settings;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with("--")) continue;
    const std::size_t equals = word->find('=');
    std::string key = word->substr(0, equals).substr(2);
    std::ranges::replace(key, '-', '_');
    std::string text = "true";
    if (equals != std::string::npos) {
      text = word->substr(equals + 1);
    } else if (word + 1 != words.end() && !word[1].starts_with("--")) {
      text = word[1];
    } else if (const std::size_t last = key.rfind('.') + 1; key.compare(last, 3, "no_") == 0) {
      key.erase(last, 3);
      text = "false";
    }
    settings.emplace_back(Value::scalar(text, false)).key = key;
  }
  return settings;
}

void set_torchtitan_command(const std::vector<TorchtitanRun>& runs, const platform::Path& tree, Recipe& recipe) {
  // An installed package has no script. The script's ranks connect over localhost, so it cannot span nodes.
  const bool has_script = platform::is_present(tree / "run_train.sh");
  recipe.work.launcher = Launcher::node;
  recipe.work.templated_variables["TORCHTITAN_TEST_OUTPUT_DIR"] = "{MESHCI_OUTPUT_DIR}";
  recipe.has_phases = runs.size() > 1;
  for (std::size_t turn = 0; turn < runs.size(); ++turn) {
    TorchtitanRun run = runs[turn];
    std::string start = turn == 0 ? "" : " && ";
    if (!run.takes_flags && !run.settings.empty()) {
      move_settings_to_module(turn, run, recipe.work);
      start += R"(PYTHONPATH="$MESHCI_ATTEMPT_DIR/python${PYTHONPATH:+:$PYTHONPATH}" )";
    }
    const bool is_usual = run.entrypoint.empty() || run.entrypoint == kUsualEntrypoint;
    recipe.work.command += start + (has_script && is_usual ? by_script(run) : by_module(run, turn));
    recipe.command_across_nodes += start + by_module(run, turn);
  }
}

}  // namespace meshci::recipes
