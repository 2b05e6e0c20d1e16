#include "analysis/triage/cause/stall.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace meshci::triage {
namespace {

using testing::HasSubstr;

// One rank a node.
std::vector<Event> answers(const std::vector<RankState>& states, std::int64_t inquiry = 1) {
  std::vector<Event> events;
  for (RankState state : states) {
    const int node = static_cast<int>(events.size() / 2);
    state.rank = node;
    events.push_back({.node = node, .fact = state, .log_line = node + 1});
    events.push_back({.node = node, .fact = Answered{{inquiry, "no progress for 5s"}}});
  }
  return events;
}

Stall stall_after(std::vector<Event> events, int nodes) {
  events.push_back({.time = Time(std::chrono::seconds(1)), .fact = Stopping{StopReason::stalled}});
  return stall_in(events, nodes, 1).value();
}

RankState in(const std::string& frame) { return {.doing = Doing::lock, .stack = {frame, "<module> (train.py:9)"}}; }
RankState after(const std::string& line, double quiet_s = 5) {
  return {.doing = Doing::socket, .last_line = line, .quiet_s = quiet_s};
}
RankState with_gpu(double use) { return {.doing = Doing::running, .gpu = GpuSample{.utilization = use}}; }

TEST(StallIn, NamesTheRanksThatTheOthersWaitFor) {
  struct StallCase {
    const char* name;
    std::vector<RankState> states;
    std::vector<int> ranks;
    const char* says;
  };
  const RankState socket{.doing = Doing::socket};
  const RankState asleep{.doing = Doing::sleeping};
  const RankState spinning{.doing = Doing::running};
  const RankState exited{.doing = Doing::exited};
  const RankState stuck{.doing = Doing::uninterruptible};
  const RankState reducing = in("all_reduce (torch/distributed/distributed_c10d.py:3252)");
  const RankState loading = in("load (data.py:4)");
  const char* const untold = "cannot be told";
  const StallCase cases[] = {
      {"a lone rank", {socket}, {0}, "rank 0 waits on a socket"},
      {"one of two sleeps", {socket, asleep}, {1}, "no progress for 5s: rank 1 is asleep"},
      {"two sleep", {asleep, socket, asleep, socket}, {0, 2}, "one of 2"},
      {"most sleep, which may be how they wait", {asleep, asleep, socket}, {}, untold},
      {"one spins", {socket, spinning, socket}, {1}, "is running"},
      {"two that differ", {socket, spinning}, {}, untold},
      {"the server polls", {{.doing = Doing::polling}, socket, socket}, {}, untold},
      {"the kernel will not say", {{}, socket, socket}, {}, untold},
      {"stuck in a device", {stuck, stuck, spinning}, {0, 1}, "stuck in a device"},
      {"all are", {stuck, stuck}, {}, untold},
      {"left early", {socket, exited, socket}, {1}, "has exited"},
      {"never finished", {exited, exited, socket}, {2}, "others have finished"},
      {"outside the collective", {reducing, loading}, {1}, "in load (data.py:4)"},
      {"where its peers are",
       {reducing, loading},
       {1},
       "; the others are in all_reduce (torch/distributed/distributed_c10d.py:3252), called from <module> "
       "(train.py:9)"},
      {"another collective", {reducing, reducing, in("barrier (distributed_c10d.py:7)")}, {2}, "in barrier"},
      {"alone in a collective", {loading, loading, reducing}, {}, untold},
      {"a step behind",
       {after("step 9 | loss 1"), after("step 8 | loss 1")},
       {1},
       "step 8 where others have reached 9"},
      {"only rank 0 prints steps", {after("step 9 | loss 1"), after("ready", 90), after("ready", 90)}, {}, untold},
      {"an idle GPU", {with_gpu(100), with_gpu(0), with_gpu(100)}, {1}, "idle GPU"},
      {"all idle", {with_gpu(0), with_gpu(0)}, {}, untold},
      {"silent first", {after("b"), after("a", 9), after("b")}, {1}, "fell silent before"},
  };
  for (const StallCase& c : cases) {
    SCOPED_TRACE(c.name);
    const Stall stall = stall_after(answers(c.states), static_cast<int>(c.states.size()));
    EXPECT_EQ(stall.ranks, c.ranks);
    EXPECT_THAT(stall.summary, HasSubstr(c.says));
    EXPECT_FALSE(stall.evidence.empty());
  }
}

TEST(StallIn, GoesByTheLastInquiryAlone) {
  std::vector<Event> events = answers({{.doing = Doing::sleeping}, {.doing = Doing::socket}});
  for (const Event& event : answers({{.doing = Doing::socket}}, 2)) events.push_back(event);
  const Stall stall = stall_after(events, 2);
  EXPECT_EQ(stall.ranks, std::vector{1});
  EXPECT_THAT(stall.summary, HasSubstr("node 1 does not answer"));

  events.push_back({.node = 1, .fact = NodeFinished{}});
  EXPECT_THAT(stall_after(events, 2).summary, HasSubstr("rank 1 has exited"));
}

TEST(StallIn, IsNothingIfTheJobWasStoppedForAnotherReason) {
  std::vector<Event> events = answers({{.doing = Doing::sleeping}});
  events.push_back({.fact = Stopping{StopReason::time_limit}});
  EXPECT_FALSE(stall_in(events, 1, 1));
}

}  // namespace
}  // namespace meshci::triage
