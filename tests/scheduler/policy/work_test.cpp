#include <gtest/gtest.h>

#include "scheduler/policy/stall.h"

namespace meshci::policy {
namespace {

using namespace std::chrono_literals;

RankState on_gpu(double busy, std::optional<double> traffic, Doing doing = Doing::running) {
  return {.doing = doing, .gpu = GpuSample{.utilization = busy}, .uses_cpu = true, .gpu_memory_utilization = traffic};
}

RankState in_function(RankState rank, const std::string& frame) {
  rank.stack = {frame};
  return rank;
}

TEST(WorkShown, TellsComputingFromSpinning) {
  struct Case {
    const char* name;
    std::vector<RankState> ranks;
    WorkShown want;
  };
  const RankState busy{.doing = Doing::running, .uses_cpu = true};
  const RankState blocked{.doing = Doing::socket};
  const RankState asleep{.doing = Doing::sleeping};
  const RankState in_nccl = on_gpu(100, 0);
  const Case cases[] = {
      {"no answer names a rank", {}, WorkShown::none},
      {"all wait", {blocked, blocked}, WorkShown::none},
      {"all compute on the CPU", {busy, busy}, WorkShown::all},
      {"all compute on the GPU", {on_gpu(100, 40), on_gpu(90, 30)}, WorkShown::all},
      {"all compile beside idle GPUs", {on_gpu(0, 0, Doing::child), on_gpu(0, 0)}, WorkShown::all},
      {"all wait for kernels that compute", {in_function(on_gpu(100, 40), "synchronize (a.py:1)")}, WorkShown::all},
      {"all spin in NCCL", {in_nccl, in_nccl}, WorkShown::none},
      {"all spin in a collective", {in_function(busy, "all_reduce (distributed_c10d.py:1)")}, WorkShown::none},
      {"busy GPUs that tell no more", {on_gpu(100, {}), on_gpu(100, {})}, WorkShown::some},
      {"one evaluates while the other spins", {on_gpu(100, 40), in_nccl}, WorkShown::some},
      {"one computes while the other waits", {busy, blocked}, WorkShown::some},
      {"one computes after the other has ended", {busy, {.doing = Doing::exited}}, WorkShown::some},
      {"only its threads are busy", {on_gpu(0, 0, Doing::lock)}, WorkShown::some},
      {"one spins for another that is asleep", {busy, asleep}, WorkShown::none},
      {"the same on a GPU that tells no more", {on_gpu(100, {}), asleep}, WorkShown::none},
      {"one builds while the other polls", {in_function(busy, "build (data.py:1)"), asleep}, WorkShown::some},
  };
  for (const Case& c : cases) EXPECT_EQ(work_shown(c.ranks), c.want) << c.name;
}

TEST(WorkShown, GoesByEveryNodesAnswerToOneInquiry) {
  const RankState busy{.doing = Doing::running, .uses_cpu = true};
  const auto answer = [](std::int64_t id) { return Answered{{.id = id}}; };
  std::vector<Event> events = {{.fact = RankState{}}, {.fact = answer(1)}, {.fact = busy}, {.fact = answer(2)}};
  EXPECT_EQ(work_shown(events, 1, 1), WorkShown::none);
  EXPECT_EQ(work_shown(events, 2, 1), WorkShown::all);
  EXPECT_EQ(work_shown(events, 2, 2), WorkShown::none);
  events.push_back({.node = 1, .fact = NodeFinished{}});
  EXPECT_EQ(work_shown(events, 2, 2), WorkShown::some);
}

TEST(PaceAfterWork, BelievesAllRanksForEverAndSomeForTenTimesTheLimit) {
  const StallLimits limits{.startup = 15min, .silence = 5min, .stepless = 50min};
  const Pace stepped{.active_at = Time(), .has_stepped = true};
  const Pace starting{.active_at = Time()};
  EXPECT_FALSE(pace_after_work(stepped, WorkShown::none, limits, Time(5min)));
  EXPECT_TRUE(pace_after_work(stepped, WorkShown::some, limits, Time(49min)));
  EXPECT_FALSE(pace_after_work(stepped, WorkShown::some, limits, Time(50min)));
  EXPECT_TRUE(pace_after_work(starting, WorkShown::some, limits, Time(149min)));
  EXPECT_FALSE(pace_after_work(starting, WorkShown::some, limits, Time(150min)));

  const Pace working = pace_after_work(stepped, WorkShown::all, limits, Time(10h)).value();
  EXPECT_EQ(next_stall_move(working, limits, 1, Time(10h + 4min)).kind, StallMove::Kind::wait);
  EXPECT_EQ(next_stall_move(working, limits, 1, Time(10h + 5min)).kind, StallMove::Kind::ask);
}

}  // namespace
}  // namespace meshci::policy
