#include "scheduler/policy/stall.h"

#include <gtest/gtest.h>

#include "common/core/pace.h"
#include "scheduler/policy/moves.h"

namespace meshci::policy {
namespace {

using namespace std::chrono_literals;
using Kind = StallMove::Kind;

TEST(StallLimits, ComeFromTheRecipeThenFromHistory) {
  struct Case {
    const char* name;
    StallTimeouts declared;
    std::vector<Pace> history;
    StallLimits want;
  };
  const Pace quick{.has_stepped = true, .longest_startup_silence = 9s, .longest_silence = 2s};
  const Pace slow{.has_stepped = true, .longest_startup_silence = 20min, .longest_silence = 4min};
  const Case cases[] = {
      {"a first run", {}, {}, {15min, 5min, 50min}},
      {"a quick job gets the floors", {}, {quick}, {5min, 2min, 20min}},
      {"the slowest run counts", {}, {quick, slow}, {60min, 12min, 120min}},
      {"a run without steps", {}, {{.longest_startup_silence = 4min}}, {12min, 5min, 50min}},
      {"a long evaluation", {}, {{.has_stepped = true, .longest_stepless = 1h}}, {5min, 2min, 3h}},
      {"declared", {.stall = 3s, .startup = 1s}, {slow}, {1s, 3s, 30s}},
      {"start-up is always longer", {.stall = 1h}, {quick}, {2h, 1h, 10h}},
  };
  for (const Case& c : cases) EXPECT_EQ(stall_limits(c.declared, c.history), c.want) << c.name;
}

// A job of two nodes, whose events reach the driver at once.
class Stalling : public testing::Test {
 protected:
  void learn(Time::duration at, Fact fact, bool stepped = false) {
    pace = pace_after(pace, {{.time = Time(at), .fact = std::move(fact)}}, stepped, Time(at));
  }
  void step(Time::duration at) { learn(at, Output{}, true); }
  void answer(Time::duration at, Time::duration inquiry) { learn(at, Answered{{.id = inquiry.count()}}); }

  Kind move(Time::duration at) const {
    const Kind kind = next_stall_move(pace, stall_limits(declared, {}), 2, Time(at)).kind;
    EXPECT_TRUE(kind == Kind::wait || may_be_stalled(pace, declared, Time(at)));
    return kind;
  }

  StallTimeouts declared{.stall = 10s, .startup = 60s};
  Pace pace;
};

TEST_F(Stalling, ADriversAbsenceLengthensNoLimit) {
  step(100s);
  step(103s);
  pace = pace_after(pace, {{.time = Time(104s), .fact = Output{}}}, true, Time(8h));
  EXPECT_EQ(std::pair(pace.longest_silence, pace.longest_stepless), std::pair(3s, 3s));
}

TEST_F(Stalling, StartUpBeginsWithTheFirstProcessAndEndsWithTheFirstStep) {
  EXPECT_EQ(move(5h), Kind::wait);
  learn(5h, ProcessStarted{});
  learn(5h + 30s, Sample{});
  EXPECT_EQ(move(5h + 59s), Kind::wait);
  EXPECT_EQ(move(5h + 60s), Kind::ask);
  step(5h + 40s);
  EXPECT_EQ(move(5h + 49s), Kind::wait);
  EXPECT_EQ(move(5h + 50s), Kind::ask);
}

TEST_F(Stalling, OnlyEveryAnswerToThisInquiryStopsTheJob) {
  step(0s);
  pace.asked_at = Time(10s);
  EXPECT_EQ(move(1h), Kind::wait);
  answer(11s, 5s);
  answer(11s, 10s);
  EXPECT_EQ(move(110s), Kind::wait);
  EXPECT_EQ(move(111s), Kind::stop);
  answer(12s, 10s);
  EXPECT_EQ(move(12s), Kind::stop);

  pace.stopped_at = Time(12s);
  EXPECT_EQ(move(12s + kLongestDumpWait + kAgentPatience), Kind::wait);
  EXPECT_EQ(move(13s + kLongestDumpWait + kAgentPatience), Kind::kill);
}

TEST_F(Stalling, ANodeThatHasFinishedIsNotWaitedFor) {
  step(0s);
  learn(0s, NodeFinished{});
  pace.asked_at = Time(10s);
  answer(11s, 10s);
  EXPECT_EQ(move(11s), Kind::stop);
}

TEST_F(Stalling, ProgressVoidsAnInquiry) {
  step(0s);
  pace.asked_at = Time(10s);
  learn(11s, Busy{});
  answer(11s, 10s);
  answer(11s, 10s);
  EXPECT_EQ(move(20s), Kind::wait);
  EXPECT_EQ(move(21s), Kind::ask);
}

TEST_F(Stalling, ACheckpointHoldsItOffForEverAndATrickleDoesNot) {
  const auto move_after = [&](Busy busy) {
    pace = {};
    step(0s);
    for (auto at = 5s; at <= 500s; at += 5s) learn(at, busy);
    return move(501s);
  };
  EXPECT_EQ(move_after({.file_bytes = 100'000}), Kind::wait);
  EXPECT_EQ(move_after({.past_cap = true}), Kind::wait);
  EXPECT_EQ(move_after({.file_bytes = 100}), Kind::ask);
}

TEST_F(Stalling, KeepsTheLongestWaitOfEachKind) {
  learn(100s, ProcessStarted{});
  step(140s);
  learn(143s, Output{});
  step(150s);
  learn(151s, ProcessExited{});
  EXPECT_EQ(pace.longest_startup_silence, 40s);
  EXPECT_EQ(pace.longest_silence, 7s);
  EXPECT_EQ(pace.longest_stepless, 10s);
}

}  // namespace
}  // namespace meshci::policy
