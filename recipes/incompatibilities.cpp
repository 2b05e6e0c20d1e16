#include "recipes/incompatibilities.h"

#include <algorithm>
#include <cassert>

#include "common/platform/tree.h"
#include "common/yaml/yaml.h"

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

constexpr const char* kAutomodelRules =
#include "automodel_rules.yaml.inc"
    ;

void check_operators(Fields test) {
  test.flag("set");
  test.text("matches");
  for (const char* key : {"above", "below"}) {
    if (const Value* bound = test.value(key); bound != nullptr && !bound->as_number())
      test.error(key, "must be a number", "write one");
  }
  constexpr auto kOperators = name_list("set", "matches", "above", "below");
  for (const Value& entry : test.entries()) {
    if (std::ranges::count(kOperators, entry.key) > 0) continue;
    test.error(entry.key, "is not a test", "use set, matches, above or below, and write a nested key with dots");
  }
}

std::vector<Value> read_tests(Fields tests) {
  for (const Value& test : tests.entries()) {
    if (test.is(Kind::map)) check_operators(tests.section(test.key));
  }
  return {tests.entries().begin(), tests.entries().end()};
}

bool passes(const Value& value, const Value& test) {
  if (test.key == "set") return test.as_flag() != value.is_none();
  if (test.key == "matches") return value.is(Kind::scalar) && platform::matches(test.text, value.text);
  return value.as_number() &&
         (test.key == "above" ? value.as_number() > test.as_number() : value.as_number() < test.as_number());
}

bool holds(const Value& test, const Value& config) {
  static const Value unset;
  const Value* found = config.find(test.key);
  const Value& value = found == nullptr ? unset : *found;
  if (test.is(Kind::map))
    return std::ranges::all_of(test.children, [&](const Value& one) { return passes(value, one); });
  if (test.is(Kind::list))
    return std::ranges::any_of(test.children, [&](const Value& one) { return value.means(one); });
  return value.means(test);
}

int line_of(const Incompatibility& rule, const Value& config) {
  for (const Value& test : rule.when) {
    if (const Value* value = config.find(test.key); value != nullptr && value->line > 0) return value->line;
  }
  return 1;
}

}  // namespace

std::vector<Incompatibility> read_incompatibilities(Fields& file) {
  std::vector<Incompatibility> rules;
  for (Fields& entry : file.sections("rules")) {
    const Incompatibility& rule = rules.emplace_back(
        Incompatibility{entry.choice<ProblemCode>("code").value_or(ProblemCode::incompatible),
                        entry.choice<Severity>("severity").value_or(Severity::error), read_tests(entry.section("when")),
                        read_tests(entry.section("unless")), entry.texts("stages"), entry.required_text("message"),
                        entry.text("fix").value_or("change one of these settings")});
    if (rule.when.empty())
      entry.error("when", "is missing", "add the settings that clash, like `when: {a.b: 1, c: {above: 2}}`");
    entry.warn_of_unread_keys();
  }
  return rules;
}

const std::vector<Incompatibility>& automodel_incompatibilities() {
  static const std::vector<Incompatibility> rules = [] {
    const Value root = yaml::parse(kAutomodelRules, "").value();
    std::vector<Problem> problems;
    Fields file(&root, "", problems);
    auto read = read_incompatibilities(file);
    assert(problems.empty());
    return read;
  }();
  return rules;
}

std::vector<Problem> check_incompatibilities(const std::vector<Incompatibility>& rules, const Value& config,
                                             const std::string& stage) {
  const auto is_true = [&](const Value& test) { return holds(test, config); };
  const auto is_this_stage = [&](const std::string& pattern) { return platform::matches(pattern, stage); };
  std::vector<Problem> problems;
  for (const Incompatibility& rule : rules) {
    if (!rule.stages.empty() && std::ranges::none_of(rule.stages, is_this_stage)) continue;
    if (!std::ranges::all_of(rule.when, is_true) || std::ranges::any_of(rule.unless, is_true)) continue;
    if (std::ranges::count(problems, rule.message, &Problem::message) > 0) continue;
    problems.push_back({rule.code, rule.severity, rule.message, line_of(rule, config), rule.fix});
  }
  return problems;
}

}  // namespace meshci::recipes
