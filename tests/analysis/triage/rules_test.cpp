#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/triage/sample_logs.h"

namespace meshci::triage {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST(Rules, EachIsTheFirstToMatchItsExamples) {
  const RuleBook& book = RuleBook::built_in();
  for (const Rule& rule : book.rules()) {
    for (const std::string& example : rule.examples) {
      const Rule* found = book.rule_for_example(rule, example);
      EXPECT_EQ(found != nullptr ? found->id : "no rule", rule.id) << example;
    }
  }
}

// A pattern that does not compile, or has no word to look for, would have every line of a long log read.
TEST(Rules, EveryPatternCanBeSkimmedFor) { EXPECT_TRUE(RuleBook::built_in().trigger_words()); }

TEST(Rules, EveryPatternCompiles) {
  for (const Rule& rule : RuleBook::built_in().rules()) EXPECT_TRUE(check_patterns(rule, "")) << rule.id;
}

TEST(Rules, EveryCategoryHasAdviceAndEveryCauseARule) {
  const RuleBook& book = RuleBook::built_in();
  for (const std::string_view name : names_of(Category{})) {
    const Category category = *from_name<Category>(name);
    EXPECT_NE(book.advice_for(category), "");
    EXPECT_EQ(std::ranges::count(book.rules(), category, &Rule::category) == 0,
              category == Category::none || category == Category::regression)
        << name;
  }
}

TEST(Rules, APatternNeedsTheLongestOfItsWords) {
  EXPECT_THAT(*words_needed_by(R"(Rank \d+ Stopped Breathing|oops)"),
              UnorderedElementsAre(" stopped breathing", "oops"));
  EXPECT_EQ(words_needed_by(R"(\d+|oops)"), std::nullopt);
}

TEST(Rules, AProjectAddsReplacesAndTurnsOff) {
  const auto book = RuleBook::with(R"(
advice: {code_error: Ask the team.}
rules:
  - {category: data_access, pattern: 'shard server on (?P<host>\w+) said no', example: the shard server on s1 said no, retry: true, advice: Wait.}
  - {id: port-in-use, category: config_error, pattern: EADDRINUSE, example: EADDRINUSE}
  - {id: missing-module, role: off}
)",
                                   "own.yaml");
  ASSERT_TRUE(book) << book.error().message;
  const Diagnosis added = diagnosis_of(uncaught("FileNotFoundError: the shard server on s9 said no"), **book);
  EXPECT_EQ(std::tuple(added.category, added.retryable(), added.advice, added.hosts.at(0)),
            std::tuple(Category::data_access, true, "Wait.", "s9"));
  EXPECT_EQ(diagnosis_of(uncaught("OSError: EADDRINUSE"), **book).category, Category::config_error);
  EXPECT_EQ(diagnosis_of(uncaught("OSError: Address already in use"), **book).category, Category::code_error);
  EXPECT_EQ(diagnosis_of(uncaught("ImportError: no"), **book).advice, "Ask the team.");
}

TEST(Rules, AProjectsAdviceHoldsOnlyWhereItFits) {
  const auto book = RuleBook::with(R"(
advice:
  code_error: [{if_log: 'acme \d', text: Ask Acme.}]
rules:
  - category: data_access
    pattern: shard is gone
    example: shard is gone
    advice: [{if_cause: 'data\.py', if_log: cold tier, text: Thaw it., retry: true}]
)",
                                   "own.yaml");
  ASSERT_TRUE(book) << book.error().message;
  const Diagnosis fits = diagnosis_of("reading the cold tier\n" + caught("OSError: shard is gone"), **book);
  EXPECT_EQ(std::pair(fits.advice, fits.retryable()), std::pair(std::string("Thaw it."), true));
  const Diagnosis other = diagnosis_of(caught("OSError: shard is gone"), **book);
  EXPECT_EQ(std::pair(other.advice, other.retryable()), std::pair((*book)->advice_for(Category::data_access), false));
  EXPECT_EQ(diagnosis_of("acme 2\n" + uncaught("KeyError: 1"), **book).advice, "Ask Acme.");
  EXPECT_THAT(diagnosis_of(uncaught("KeyError: 1"), **book).advice, HasSubstr("innermost frame"));
}

TEST(Rules, AWrongFileIsRefusedWithItsLine) {
  const std::string good = "rules:\n  - {category: crash, pattern: boom, example: boom}\n";
  const std::pair<const char*, const char*> cases[] = {
      {"  - {category: crahs, pattern: a, example: a}", "there is no category 'crahs'"},
      {"  - {category: crash, patern: a}", "no key 'patern'"},
      {"  - {category: crash, pattern: '(?=a)', example: a}", "pattern is wrong"},
      {"  - {category: crash, pattern: abc, example: xyz}", "does not match its example"},
      {"  - {category: crash, pattern: big boom, example: big boom}", "the rule on line 2 matches"},
      {"  - {category: crash, pattern: abc}", "no example"},
      {"  - {pattern: abc, example: abc}", "no category"},
      {"  - {category: crash, pattern: boom, example: boom}", "is also called"},
      {"  - {category: crash, pattern: a, example: a, fatal: maybe}", "true or false"},
      {"  - {id: nothing, role: off}", "no built-in rule"},
      {"  - {category: crash, pattern: 'a|', example: a}", "an empty line"},
      {"  - {category: crash, pattern: '(?P<rnak>a)', example: a}", "names a group 'rnak'"},
      {"  - {category: crash, pattern: 'rank3.: a', example: '[rank3]: a'}", "does not match its example"},
      {"  - {category: crash, pattern: a, example: a, advice: [{if_log: '(', text: b}]}", "advice's pattern is wrong"},
      {"  - {category: crash, pattern: a, example: a, advice: [{if_log: a}]}", "has no text"},
      {"  - {category: crash, pattern: a, example: a, advice: [{when: a, text: b}]}", "no key 'when'"},
      {"  - {category: crash, pattern: a, example: a, advice: [a, b]}", "no diagnosis can reach"},
      {"  - just text", "must be a map"},
      {"rules: []", "given twice"},
      {"  - a: b: c", "not valid YAML"},
  };
  for (const auto& [line, message] : cases) {
    const auto book = RuleBook::with(good + line + "\n", "own.yaml");
    ASSERT_FALSE(book) << line;
    EXPECT_THAT(book.error().message, HasSubstr(message));
    EXPECT_EQ(std::pair(book.error().file, book.error().line), std::pair(std::string("own.yaml"), 3)) << line;
  }
}

}  // namespace
}  // namespace meshci::triage
