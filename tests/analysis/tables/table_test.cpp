#include "analysis/tables/table.h"

#include <sstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace meshci::tables {
namespace {

using namespace std::string_literals;

// "tps 1.5 - 2; mem 3 4 5", or the error.
std::string read(const std::string& csv, std::optional<DecimalMark> mark = {}) {
  const auto table = parse_table("h.csv", csv, mark);
  std::ostringstream text;
  text.precision(10);
  if (!table) text << table.error().file << ':' << table.error().line << ": " << table.error().message;
  for (const TableMetric& metric : table ? table->metrics : std::vector<TableMetric>()) {
    text << (text.tellp() > 0 ? "; " : "") << metric.name;
    for (const auto value : metric.values) value ? text << ' ' << *value : text << " -";
  }
  return text.str();
}

struct Case {
  const char* name;
  std::string csv;
  const char* want = "tps 1234.5 2";
};

TEST(Table, ReadsWhatSpreadsheetsSave) {
  const Case cases[] = {
      {"plain", "time,tps\n1,1234.5\n2,2\n"},
      {"semicolons and decimal commas", "time;tps\r\n1;1234,5\r\n2;2\r\n"},
      {"tabs and CR", "time\ttps\r1\t1234,5\r2\t2"},
      {"a declared separator", "sep=:\ntime:tps\n1:1234.5\n2:2\n"},
      {"quotes", "\"time\",\"tps\"\n\"1\", \"1,234.5\"\n2,\"2\"\n"},
      {"points in thousands", "time;tps\n1;1.234,5\n2;2\n"},
      {"spaces in thousands", "time;tps\n1;1\u202F234,5\n2;2\n"},
      {"apostrophes in thousands", "time;tps\n1;1'234.5\n2;+2\n"},
      {"exponents", "time;tps\n1;1,2345E+03\n2;2e0\n"},
      {"a unit", "time,tps\n1,1234.5 tok/s\n2,2 tok/s\n"},
      {"durations", "time,tps\n1,0:20:34.5\n2,00:00:02\n"},
      {"titles", "Nightly, by time;;\nDate;2026-01-05\n;;\ntime;tps;\n1;1234,5;\n\n;;\n2;2;\n"},
      {"a margin", ",Title\n,time,tps\n,1,1234.5\n,2,2\n"},
      {"no time column", "Title\nnote;tps\na;1234,5\nb;2\n"},
      {"one column", "tps\n1234.5\n2\n"},
      {"one column of decimal commas", "tps\n1234,5\n2\n"},
      {"a header twice", "time,tps\n1,1234.5\ntime,tps\n2,2\n"},
      {"a row of units", "time,tps\n,(tok/s)\n1,1234.5\n2,2\n"},
      {"a total", "time,tps\n1,1234.5\n2,2\nTotal,1236.5\n"},
      {"shas that look like numbers", "time,Git SHA,tps\n1,1234567,1234.5\n2,1e5,2\n"},
      {"text and a counter", "run,time,note,tps\n7,1,\"a;\n\"\"b\"\"\",1234.5\n8,2,c;d,2\n"},
      {"missing values", "time,a,b\n1,,1\n2,N/A\n3,#DIV/0!,nan\n4,\u22125,failed\n", "a - - - -5; b 1 - - -"},
      {"the mark of another column", "time;a;b\n1;1.234;0,5\n", "a 1234; b 0.5"},
      {"three decimals between commas", "time,a,b\n1,1.234,\"1,234\"\n", "a 1.234; b 1234"},
      {"no rows yet", "time,tps\n", "tps"},
  };
  for (const Case& c : cases) EXPECT_EQ(read(c.csv), c.want) << c.name;
}

TEST(Table, PutsTheOldestRowFirst) {
  const std::array<const char*, 3> cases[] = {
      {"999", "1000", "1001"},
      {"46023,5", "46024", "46024,25"},
      {"2025-12-31", "2026-01-01", "2026-01-02"},
      {"2026-01-01T03:00:00+02:00", "2026-01-01T02:00:00.5Z", "2026-01-01 01:00 -0500"},
      {"31.01.2026", "01.02.2026", "02.02.2026"},
      {"1/31/26 11:00 AM", "1/31/26 1:00 PM", "2/1/26 12:00 AM"},
      {"11/01/2026", "12/01/2026", "01/02/2026"},
      {"31-Dec-25", "Jan 1, 2026", "Friday, 2 January 2026"},
      {"2026-01-01", "2026-01-01", "2026-01-02"},
  };
  for (const auto& [first, second, third] : cases) {
    EXPECT_EQ(read("Date;a\n"s + first + ";1\n" + second + ";2\n" + third + ";3\n"), "a 1 2 3") << first;
    EXPECT_EQ(read("Date;a\n"s + third + ";3\n" + second + ";2\n" + first + ";1\n"), "a 1 2 3") << first;
  }
  EXPECT_EQ(read("time,a\n2,2\n3,3\n1,1\n"), "a 1 2 3");
}

TEST(Table, NamesTheLineAndTheValueThatItCannotRead) {
  const Case cases[] = {
      {"empty", "\n", "h.csv:0: this file is empty"},
      {"a workbook", "PK\3\4\0\0"s, "h.csv:0: this file is not text"},
      {"no header", "1,2\n3,4\n", "h.csv:1: no row names the columns"},
      {"no numbers", "time,note\n1,a\n", "h.csv:1: no column"},
      {"either mark", "time;a\n1;5\n2;1,234\n",
       "h.csv:3: '1,234' in column 'a' is 1234 with a decimal point and 1.234"},
      {"either mark, quoted", "time,a\n1,\"1,234\"\n", "h.csv:2: '1,234'"},
      {"both marks", "time;a\n1;1,5\n2;1.5\n3;2,5\n",
       "h.csv:3: '1.5' in column 'a' is not a number with a decimal comma"},
      {"a slip", "time,a\n1,1\n2,1O\n", "h.csv:3: '1O' in column 'a' is not a number"},
      {"two units", "time,a\n1,900 MiB\n2,1 GiB\n", "h.csv:3: '1 GiB' in column 'a' has another unit"},
      {"decimal commas between commas", "time,a\n1,2,5\n", "h.csv:2: this row has 3 cells"},
      {"an open quote", "time,a\n1,\"2\n", "h.csv:2: a quote"},
      {"a name twice", "time,a,a\n1,2,3\n", "h.csv:1: two columns are named 'a'"},
      {"no such day", "time,a\n2026-02-27,1\n2026-02-28,1\n2026-02-30,1\n", "h.csv:4: '2026-02-30' is not a time"},
      {"day or month", "time,a\n01/02/2026,1\n02/01/2026,2\n", "can be read in two ways"},
  };
  for (const Case& c : cases) EXPECT_THAT(read(c.csv), testing::HasSubstr(c.want)) << c.name;
}

TEST(Table, TakesTheMarkThatItIsGiven) {
  EXPECT_EQ(read("time;a\n1;1,234\n", DecimalMark::point), "a 1234");
  EXPECT_EQ(read("time;a\n1;1,234\n", DecimalMark::comma), "a 1.234");
}

TEST(Table, NamesTheLineThatIsNotUtf8) {
  const auto table = parse_table("h.csv", "time,a,note\r1,2,\r2,3,caf\xE9\r", std::nullopt);
  ASSERT_FALSE(table);
  EXPECT_EQ(table.error().line, 3);
}

}  // namespace
}  // namespace meshci::tables
