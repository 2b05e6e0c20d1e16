#include "recipes/declare_nodes.h"

#include <gtest/gtest.h>

namespace meshci::recipes {
namespace {

TEST(DeclareNodes, KeepsEveryOtherByte) {
  const std::pair<const char*, const char*> cases[] = {
      {"ci:  # Ours\n# Odd\n\n    time: '1'\nb: 1", "ci:  # Ours\n    nodes: 4\n# Odd\n\n    time: '1'\nb: 1"},
      {"\uFEFFci:\r\n  a: 1\r\n", "\uFEFFci:\r\n  nodes: 4\r\n  a: 1\r\n"},
      {"a: 1", "a: 1\nci:\n  nodes: 4\n"},
      {"  a: 1\n...\n", "  a: 1\n  ci:\n    nodes: 4\n...\n"},
      {"ci:\nb: 1\n", "ci:\n  nodes: 4\nb: 1\n"},
      {"ci: null # None\n", "ci: {nodes: 4} # None\n"},
      {"ci:\n  nodes: ~  # Later\n", "ci:\n  nodes: 4  # Later\n"},
      {"ci: {a: 1}\n", "ci: {nodes: 4, a: 1}\n"},
      {"ci: {}\n", "ci: {nodes: 4}\n"},
      {"{\n \"ci\": {\n  \"a\": 1\n }\n}", "{\n \"ci\": {\n  \"nodes\": 4,\n  \"a\": 1\n }\n}"},
      {R"({"a": 1})", R"({"ci": {"nodes": 4}, "a": 1})"},
      {R"({"precise": {}, "ci": {"a": 1}})", R"({"precise": {}, "ci": {"nodes": 4, "a": 1}})"},
      {"x: &x {a: 1}\nci:\n  <<: *x\n", "x: &x {a: 1}\nci:\n  nodes: 4\n  <<: *x\n"},
      {"x:\n  ci:\n    a: 1\n", "x:\n  ci:\n    a: 1\nci:\n  nodes: 4\n"},
      {"a: |\n  no newline", "ci:\n  nodes: 4\na: |\n  no newline"},
      {"a: |\n  x\n", "a: |\n  x\nci:\n  nodes: 4\n"},
  };
  for (const auto& [before, after] : cases) EXPECT_EQ(with_nodes(before, 4).value_or("nothing"), after);
}

TEST(DeclareNodes, RefusesWhatWouldChangeMore) {
  for (const char* text : {"x: &x {a: 1}\nci: *x\n", "ci: &x\n  a: 1\nother: *x\n", "a: ["}) {
    EXPECT_EQ(with_nodes(text, 4), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace meshci::recipes
