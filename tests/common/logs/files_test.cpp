#include <gtest/gtest.h>

#include "common/logs/log_file.h"
#include "common/logs/spool.h"
#include "tests/scratch.h"

namespace meshci::logs {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

std::string output_record() { return encode_record({.number = 1, .fact = Output{3, "a\0\xFF\n"s}}); }
std::string exit_record() { return encode_record({.number = 2, .fact = ProcessExited{3, {.signal = 9}, true}}); }

TEST(Spool, GivesBackWhatWasWritten) {
  const Scratch scratch;
  const SpoolBatch batch = read_spool(scratch.write("s", output_record() + exit_record()), 5, 0);
  ASSERT_EQ(batch.events.size(), 2U);
  EXPECT_EQ(batch.events[0].node, 5);
  EXPECT_EQ(std::get<Output>(batch.events[0].fact).lines, "a\0\xFF\n"s);
  EXPECT_EQ(std::get<ProcessExited>(batch.events[1].fact).status.signal, 9);
  EXPECT_TRUE(read_spool(scratch / "s", 5, batch.next_offset).events.empty());
  EXPECT_TRUE(read_spool(scratch / "missing", 5, 0).events.empty());
}

// Agents outlive upgrades, so these bytes must be read for ever.
TEST(Spool, ReadsARecordOfVersionOne) {
  const Scratch scratch;
  const std::string record =
      "\x8b\x1e\xa4\x12\x3f\0\0\0\1\0\x08\0\xff\xff\xff\xff\7\0\0\0\0\0\0\0\x40\x42\x0f\0\0\0\0\0"
      "stopping{\"reason\":\"time_limit\"}"s;
  const auto events = read_spool(scratch.write("s", record), 0, 0).events;
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0].number, 7);
  EXPECT_EQ(events[0].time, Time(std::chrono::seconds(1)));
  EXPECT_EQ(std::get<Stopping>(events[0].fact).reason, StopReason::time_limit);
}

TEST(Spool, PassesOverAKindThatItDoesNotKnow) {
  const Scratch scratch;
  const std::string record =
      "\x6e\x76\x7a\x39\x31\0\0\0\1\0\x0f\0\xff\xff\xff\xff\7\0\0\0\0\0\0\0\x40\x42\x0f\0\0\0\0\0"
      "from_the_future{}"s;
  EXPECT_EQ(read_spool(scratch.write("s", record + exit_record()), 0, 0).events.size(), 1U);
}

TEST(Spool, TakesAnyCutOrDamagedTailAsNotYetWritten) {
  const Scratch scratch;
  const std::string tail = exit_record();
  for (std::size_t at = 0; at < tail.size(); ++at) {
    std::string damaged = tail;
    damaged[at] ^= 0x10;
    for (const std::string& end : {tail.substr(0, at), damaged, std::string(at, '\0')}) {
      const SpoolBatch batch = read_spool(scratch.write("s", output_record() + end), 0, 0);
      EXPECT_EQ(batch.events.size(), 1U) << at;
      EXPECT_EQ(batch.next_offset, std::ssize(output_record())) << at;
    }
  }
}

TEST(Spool, ARecordOfCodeThatIsTooLargeSaysWhatItLacks) {
  const Scratch scratch;
  const auto sent = [&](const CodeRecord& record) {
    const auto path = scratch.write("s", encode_record({.fact = fitted(record)}));
    return std::get<CodeRecord>(read_spool(path, 0, 0).events.at(0).fact);
  };
  CodeRecord record{.imported = {{"a.py", {{"f"}}}}, .opened = {"b"}, .listed = {"."}, .sought = {"numpy"}};
  EXPECT_EQ(sent(record), record);

  CodeRecord by_file = record;
  by_file.imported["a.py"] = {.knows_functions = false};
  record.imported["a.py"].functions.emplace(kMaxRecordBytes, 'g');
  EXPECT_EQ(sent(record), by_file);

  record.opened.emplace(kMaxRecordBytes, 'c');
  EXPECT_EQ(sent(record).gap, RecordGap::too_large);
}

TEST(Spool, SaysWhenTheLimitEndedARead) {
  const Scratch scratch;
  const auto path = scratch.write("s", output_record() + exit_record());
  EXPECT_TRUE(read_spool(path, 0, 0, output_record().size() + 1).has_more);
  EXPECT_FALSE(read_spool(path, 0, 0).has_more);
}

TEST(LogFile, OverwritesAFrameThatWasNeverCommitted) {
  const Scratch scratch;
  const auto write = [&](const LogFrame& previous, const std::string& text) {
    FrameBuilder builder(previous);
    builder.add({.node = 1, .rank = 2, .text = text});
    return builder.write_to(scratch / "log");
  };
  const LogFrame first = write({}, "one\t\0\r"s);
  write(first, "lost in a crash, and longer than what follows");
  const LogFrame second = write(first, "two");

  Texts lines;
  for (const LogFrame& frame : {second, first}) {
    read_frame(scratch / "log", frame, [&](const Line& line) {
      lines.push_back(std::to_string(line.number) + label_of(line) + std::string(line.text));
    });
  }
  EXPECT_EQ(lines, (Texts{"2[rank 2]two", "1[rank 2]one\t\0\r"s}));
  EXPECT_EQ(file_size(scratch / "log"), static_cast<std::uintmax_t>(second.offset + second.size));
  scratch.write("log", std::string(100, 'x'));
  EXPECT_THROW(read_frame(scratch / "log", first, [](const Line&) {}), EnvironmentError);
}

TEST(Lines, FindTheRankBehindALauncher) {
  Texts labels;
  const Output output{std::nullopt, "[default1]: x\n0: [default1]:[rank2]: x\n[default7]:[rank99]: x\nplain\n"};
  for_each_line({.node = 1, .fact = output}, 2, 2, [&](const Line& line) { labels.push_back(label_of(line)); });
  EXPECT_EQ(labels, (Texts{"[rank 3]", "[rank 2]", "[node 1]", "[node 1]"}));
}

}  // namespace
}  // namespace meshci::logs
