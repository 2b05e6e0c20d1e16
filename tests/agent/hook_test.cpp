#include <gtest/gtest.h>

#include "agent/hook/code_evidence.h"
#include "agent/hook/record_lines.h"

namespace meshci::agent {
namespace {

using Names = std::set<std::string>;

TEST(CodeEvidence, TakesOpeningsThatNoImportExplainsForAnotherPrograms) {
  const TreeListing listing{.files = {"a.py", "b.py", "__pycache__/b.cpython-312.pyc", "c.json"}, .folders = {"."}};
  struct Case {
    const char* name;
    const char* neighbours;
    std::map<std::string, int> openings;
    Names opened;
    Names listed;
    std::optional<RecordGap> gap;
  };
  const Case cases[] = {
      {"only the import", "", {{"a.py", 1}, {".", 1}}, {}, {}, {}},
      {"once more", "", {{"a.py", 2}, {".", 2}}, {"a.py"}, {"."}, {}},
      {"a neighbour's imports", "loaded\ta.py\nloaded\tb.py\nmodule\tb.py\n", {{"a.py", 2}, {"b.py", 1}}, {}, {}, {}},
      {"data", "", {{"c.json", 1}}, {"c.json"}, {}, {}},
      {"nobody's import", "", {{"b.py", 1}}, {"b.py"}, {}, RecordGap::unrecorded},
      {"the same, from bytecode", "", {{"__pycache__/b.cpython-312.pyc", 1}}, {"b.py"}, {}, RecordGap::unrecorded},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    CodeEvidence evidence(listing, nullptr);
    evidence.add("loaded\t.\nloaded\ta.py\nmodule\ta.py\nmodule\tgenerated.py\n");
    evidence.add_neighbours(c.neighbours);
    const CodeRecord record = evidence.record(c.openings);
    EXPECT_EQ(record, (CodeRecord{.imported = {{"a.py", {}}},
                                  .opened = c.opened,
                                  .listed = c.listed,
                                  .gap = c.gap,
                                  .gap_detail = record.gap_detail}));
  }
}

TEST(CodeEvidence, KeepsAFolderThatWasOnlyAskedAbout) {
  const TreeListing listing{.folders = {".", "plugins"}};
  CodeEvidence evidence(listing, nullptr);
  evidence.add("looked_for\t.\nlooked_for\tplugins\n");
  EXPECT_EQ(evidence.record({}).opened, Names{"plugins"});
}

TEST(CodeEvidence, KnowsADamagedFile) {
  using namespace std::string_view_literals;
  const TreeListing listing;
  for (const auto text : {"module\ta"sv, "\n"sv, "function\ta.py\n"sv, "other\ta\n"sv, "module\t\0\0\n"sv}) {
    CodeEvidence evidence(listing, nullptr);
    evidence.add(text);
    EXPECT_EQ(evidence.record({}).gap, RecordGap::cut) << text;
  }
}

TEST(RecordLines, UndoEscapesAndPassOverAnUnfinishedPython) {
  EXPECT_EQ(fields_of("a\\tb\t\t\\\\n\\n\\"), (std::vector<std::string>{"a\tb", "", "\\n\n\\"}));
  const auto pythons = pythons_in("pid=2\tversion=3.12\njunk\npid=3\tparent=2\tversion=3.11\npid=4\tversion=3.");
  ASSERT_EQ(pythons.size(), 2U);
  EXPECT_FALSE(pythons[0].is_child);
  EXPECT_TRUE(pythons[1].is_child);
}

}  // namespace
}  // namespace meshci::agent
