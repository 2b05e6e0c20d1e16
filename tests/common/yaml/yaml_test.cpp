#include "common/yaml/yaml.h"

#include <gtest/gtest.h>

#include "recipes/templates.h"

namespace meshci::recipes {
namespace {

TEST(Yaml, ReadsAsPyYamlDoes) {
  struct Case {
    const char* name;
    const char* text;
    const char* want;  // Of a.b
  };
  const Case cases[] = {
      {"the last duplicate wins", "a: {b: 1, b: 2}", "2"},
      {"a merge", "x: &x {b: 1}\na: {<<: *x}", "1"},
      {"an own key beats a merge, even from before it", "x: &x {b: 1}\na: {b: 2, <<: *x}", "2"},
      {"the first of several merges wins", "x: &x {b: 1}\ny: &y {b: 2}\na: {<<: [*x, *y]}", "1"},
      {"a byte-order mark and CRLF",
       "\xEF\xBB\xBF"
       "a:\r\n  b: 3\r\n",
       "3"},
      {"markers around the document", "---\na: {b: 4}\n...\n", "4"},
      {"an unquoted time", "a:\n  b: 1:30:00\n", "1:30:00"},
      {"a block at the end", "a:\n  b: |\n    x\n", "x\n"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const auto value = yaml::parse(c.text, "f");
    ASSERT_TRUE(value) << value.error().message;
    EXPECT_EQ(value->find("a.b")->text, c.want);
  }
}

std::string alias_bomb() {
  std::string text = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 40; ++level) {
    const std::string below = "*a" + std::to_string(level - 1);
    text += "k: &a" + std::to_string(level) + " [";
    text.append(below).append(", ").append(below).append("]\n");
  }
  return text;
}

TEST(Yaml, RefusesWithAPlace) {
  struct Case {
    const char* name;
    std::string text;
    int line;
    const char* says;
  };
  const Case cases[] = {
      {"bad indentation", "a:\n  b: 1\n c: 2\n", 3, "not valid YAML"},
      {"a tab", "a:\n\tb: 1\n", 2, "tab"},
      {"a quote that never closes", "a: 1\nb: \"x\nc: 2\n", 2, "never closed"},
      {"the same before an apostrophe", "a: '1'\nb: \"x\nc: it's\n", 2, "never closed"},
      {"a Latin-1 value", "a: 1\nb: caf\xE9\n", 2, "not UTF-8"},
      {"a bracket that never closes", "a: 1\nb: [1, 2\nc: 2\n", 3, "not valid YAML"},
      {"a no-break space", "a:\u00A01\nb: 2\n", 1, "no-break space"},
      {"a Markdown fence", "```yaml\na: 1\n```\n", 1, "fence"},
      {"two documents", "a: 1\n---\nb: 2\n", 3, "second document"},
      {"a cycle", "a: &a\n  b: *a\n", 2, "contains it"},
      {"an unknown alias", "a: 1\nb: *c\n", 2, "anchor"},
      {"a leading comma", ", a", 1, "not valid YAML"},
      {"deep nesting", std::string(5000, '['), 1, "deep"},
      {"aliases that explode", alias_bomb(), 15, "expands"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const auto value = yaml::parse(c.text, "f");
    ASSERT_FALSE(value);
    EXPECT_EQ(value.error().line, c.line);
    EXPECT_NE(value.error().message.find(c.says), std::string::npos) << value.error().message;
  }
}

TEST(Yaml, ReadsIntegersAsPyYamlDoes) {
  for (const auto& [text, want] :
       {std::pair("010", 8), {"0x10", 16}, {"1_000", 1000}, {"'010'", 10}, {"0", 0}, {"+3", 3}}) {
    EXPECT_EQ(yaml::parse(text, "f")->as_integer(), want) << text;
  }
}

TEST(Yaml, ChangingAnAliasLeavesItsAnchor) {
  Value value = yaml::parse("x: &x {b: 1}\na: *x", "f").value();
  value.set("a.b", Value::scalar("2", false));
  EXPECT_EQ(yaml::emit(value), "x:\n  b: 1\na:\n  b: 2\n");
}

TEST(Templates, FillWhatIsSetAndLeaveTheRest) {
  const Time midyear(std::chrono::seconds(1'782'900'000));
  EXPECT_EQ(fill_template("{A}/{B}/{{A}}/{date:%Y}/{", {{"A", "{B}"}}, midyear), "{B}/{B}/{A}/2026/{");
  EXPECT_EQ(fill_config("a: \"{A}\"\nb: \"{A}\"\n", {"a"}, {{"A", "x\": 1"}}, midyear),
            "a: \"x\\\": 1\"\nb: \"{A}\"\n");
}

}  // namespace
}  // namespace meshci::recipes
