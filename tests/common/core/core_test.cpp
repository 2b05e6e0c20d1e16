#include <gtest/gtest.h>

#include "common/core/error.h"
#include "common/core/json.h"
#include "common/core/text.h"
#include "common/core/time.h"

namespace meshci {
namespace {

using namespace std::chrono_literals;

TEST(SlurmTime, ReadsEverySpellingThatSbatchDoes) {
  const std::pair<const char*, std::chrono::seconds> cases[] = {
      {"30", 30min}, {"1:30", 90s},       {"1:30:00", 90min},       {"00:00:03", 3s},
      {"2-0", 48h},  {"1-2:30", 1590min}, {"1-00:00:05", 24h + 5s}, {"48:00:00", 48h},
  };
  for (const auto& [text, want] : cases) EXPECT_EQ(parse_slurm_time(text), want) << text;
  for (const char* text : {"", "1h", "1:", ":1", "1:2:3:4", "-5", "1-", "1:2-3", "1.5", " 1", "99999999999"}) {
    EXPECT_EQ(parse_slurm_time(text), std::nullopt) << text;
  }
}

TEST(TimeText, IsShortOrExact) {
  EXPECT_EQ(to_short_text(450ms), "0.4s");
  EXPECT_EQ(to_short_text(3s), "3s");
  EXPECT_EQ(to_short_text(185s), "3m05s");
  EXPECT_EQ(to_short_text(130min), "2h10m");
  EXPECT_EQ(to_short_text(-5s), "0s");
  EXPECT_EQ(to_iso8601(Time(1'767'225'600s + 42ms)), "2026-01-01T00:00:00.042Z");
}

TEST(TimeText, IsReadBackOnlyIfItIsAWholeTime) {
  EXPECT_EQ(parse_iso8601("2026-01-01T00:00:00.042Z"), Time(1'767'225'600s + 42ms));
  for (const char* text :
       {"", "2026-01-01", "2026-01-01T00:00:00.042", "2026-01-01T00:00:00.042Z ", "2026-02-30T00:00:00.000Z"})
    EXPECT_EQ(parse_iso8601(text), std::nullopt) << text;
}

TEST(Text, IsSplitWithOrWithoutItsEmptyParts) {
  EXPECT_TRUE(split("", ',').empty());
  EXPECT_EQ(split(",a,,b,", ','), (std::vector<std::string_view>{"", "a", "", "b"}));
  EXPECT_TRUE(words_in(" \n").empty());
  EXPECT_EQ(words_in(" a \t b\r\n"), (std::vector<std::string>{"a", "b"}));
}

TEST(Text, IsANumberOnlyIfAllOfItIs) {
  EXPECT_EQ(parse_number<int>("ff", 16), 255);
  EXPECT_EQ(parse_number<double>("1e-3"), 0.001);
  for (const char* text : {"", " 1", "1 ", "1.5", "-1", "256"})
    EXPECT_EQ(parse_number<std::uint8_t>(text), std::nullopt) << text;
}

TEST(Names, CoverEveryValue) {
  EXPECT_EQ(name_of(Category::none), names_of(Category{}).back());
  EXPECT_EQ(name_of(Category::code_error), "code_error");
  EXPECT_EQ(name_of(ProblemCode::cluster_too_small), "cluster_too_small");
  EXPECT_EQ(from_name<AttemptStatus>("lost"), AttemptStatus::lost);
  EXPECT_EQ(from_name<AttemptStatus>("Lost"), std::nullopt);
}

TEST(Json, SurvivesACutCharacter) {
  const auto read =
      decode<Diagnosis>(encode(Diagnosis{.category = Category::crash, .ranks = {2}, .summary = "caf\xC3"}));
  EXPECT_EQ(read.category, Category::crash);
  EXPECT_EQ(read.rank(), 2);
  EXPECT_EQ(read.summary, "caf\uFFFD");
}

TEST(Json, GivesMissingFieldsTheirDefaultsAndIgnoresNewOnes) {
  const auto launch = decode<Launch>(R"({"command": "true", "added_later": [1]})");
  EXPECT_EQ(launch.command, "true");
  EXPECT_EQ(launch.nodes, 1);
}

TEST(Json, RefusesDamage) {
  EXPECT_THROW(decode<Launch>(R"({"nodes": "two"})"), EnvironmentError);
  EXPECT_THROW(decode<Launch>(R"({"launcher": "mpirun"})"), EnvironmentError);
  EXPECT_THROW(decode<Launch>("{"), EnvironmentError);
}

}  // namespace
}  // namespace meshci
