#include "analysis/triage/files.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <mutex>

#include "analysis/triage/diagnose.h"
#include "analysis/triage/flight/recorder.h"
#include "common/logs/input.h"
#include "common/platform/encoding.h"
#include "common/yaml/yaml.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kMostRuleBytes = 1 << 20;

bool is_named_for_a_rank(const platform::Path& file) {
  const std::string stem = file.stem();
  const auto extensions = {"", ".json", ".pkl", ".pickle"};
  return !stem.starts_with('.') && std::isdigit(static_cast<unsigned char>(stem.back())) != 0 &&
         std::ranges::count(extensions, file.extension().string()) > 0;
}

std::string one_line(const yaml::Value& value) {
  const bool is_list = value.is(yaml::Value::Kind::list);
  if (!is_list && !value.is(yaml::Value::Kind::map)) return value.text;
  std::string text;
  for (const yaml::Value& child : value.children) {
    text += (text.empty() ? "" : ", ") + (is_list ? "" : child.key + ": ") + one_line(child);
  }
  return is_list ? "[" + text + "]" : "{" + text + "}";
}

Result<Rules> compile_rules(std::string text, const std::string& file, const std::vector<std::string>& step_patterns) {
  auto steps = logs::StepReader::with(step_patterns);
  if (!steps) return fail(steps.error());
  auto book = RuleBook::with(text, file, std::move(*steps));
  if (!book) return fail(book.error());
  return Rules{std::move(text), std::move(*book)};
}

}  // namespace

Result<Rules> read_rules(const std::string& path, const std::vector<std::string>& step_patterns) {
  if (path.empty() && step_patterns.empty()) return Rules{};
  auto text = path.empty() ? std::string() : platform::read_text(path, kMostRuleBytes);
  if (!text) return fail(text.error());
  return compile_rules(std::move(*text), path, step_patterns);
}

Result<Rules> rules_of(const Work& work) {
  if (work.triage_rules.empty() && work.step_patterns.empty()) return Rules{};
  // Compiled rules are cached, since every attempt needs them and they are slow to compile.
  constexpr std::size_t kMostKept = 16;
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::vector<std::string>>, Result<Rules>> books;
  const std::lock_guard lock(mutex);
  if (books.size() > kMostKept) books.clear();
  const auto [entry, is_new] = books.try_emplace({work.triage_rules, work.step_patterns});
  if (is_new) entry->second = compile_rules(work.triage_rules, "", work.step_patterns);
  return entry->second;
}

Settings settings_of(const Work& work, Lists lists) {
  Settings settings = work.variables;
  if (const auto config = yaml::parse(work.config, "")) {
    config->for_each_leaf([&](const std::string& key, const yaml::Value& value) {
      // The owner and the time limit do not affect what a job does, and env_vars are already there by their own names.
      const bool is_ignored = key == "ci.recipe_owner" || key == "ci.time" || key.starts_with("ci.env_vars.");
      if (value.is(yaml::Value::Kind::scalar) && !is_ignored) settings[key] = value.text;
      if (value.is(yaml::Value::Kind::list) && lists == Lists::joined) settings[key] = one_line(value);
    });
  }
  return settings;
}

Reading triage_job(const JobFiles& files, const RuleBook& rules) {
  std::vector<Origin> writers;
  std::vector<std::string> names;
  for (const JobFile& file : files) {
    writers.push_back(file.writer);
    names.push_back(file.path);
  }
  Reading reading;
  JobDiagnoser job(std::move(writers), rules);
  bool is_text = false;
  for (const std::string& path : names) {
    auto input = logs::Input::open(path);
    const ByteSource source = input ? ByteSource([&](std::span<char> buffer) { return input->read(buffer); }) : nullptr;
    if (names.size() > 1) job.add(source);
    if (names.size() == 1 && source) reading.diagnosis = diagnose(source, rules);
    if (const auto fault = input ? input->fault() : input.error()) reading.faults.push_back(*fault);
    is_text = is_text || (input && input->is_text());
  }
  if (auto found = std::move(job).finish(names)) {
    reading.diagnosis = std::move(found->diagnosis);
    reading.file = found->file;
  }
  if (!reading.diagnosis || reading.diagnosis->category != Category::none) return reading;
  if (!reading.faults.empty()) {
    reading.diagnosis = {.summary = "the part of the log that could be read shows no failure",
                         .advice = "Get the rest of it."};
  } else if (!is_text) {
    reading.diagnosis = {.summary = "this is not text", .advice = "If it is a packed log, unpack it first."};
  }
  return reading;
}

Reading triage_dumps(const platform::Path& folder) {
  std::vector<platform::Path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error); !error && at != end(at); at.increment(error)) {
    if (std::error_code dangling; at->is_regular_file(dangling) && is_named_for_a_rank(at->path()))
      files.push_back(at->path());
  }
  if (error)
    return {.faults = {{folder, 0, "cannot list it: " + error.message(), "name the folder that holds the dumps"}}};
  if (files.empty()) {
    return {.faults = {{folder, 0, "there is no dump here",
                        "each must be named for its rank, as trace_3 or trace_3.json is"}}};
  }
  std::ranges::sort(files);
  Reading reading;
  FlightRecorder recorder;
  for (const platform::Path& file : files) {
    const auto added = platform::read_input(file, flight::kMaxBytes).and_then([&](const std::string& bytes) {
      return recorder.add(file.filename(), bytes);
    });
    if (added) continue;
    reading.faults.push_back(added.error());
    reading.faults.back().file = file;
  }
  if (reading.faults.size() < files.size()) reading.diagnosis = with_signature(recorder.diagnosis());
  return reading;
}

}  // namespace meshci::triage
