#include <gtest/gtest.h>

#include "scheduler/policy/follow.h"

namespace meshci::policy {
namespace {

using namespace std::chrono_literals;

// By the driver's clock the batch job begins at noon, sets up for a minute, and runs for ten.
TEST(EndOfAttempt, IsTheSameWhateverTheNodesClocksSay) {
  struct Case {
    const char* name;
    std::chrono::minutes batch_skew, first_skew, second_skew, concluded_after, want;
  };
  const Case cases[] = {
      {"clocks that agree", 0h, 0h, 0h, 12min, 11min},
      {"a driver that was away", 0h, 0h, 0h, 9h, 11min},
      {"all nodes ahead", 2h, 2h, 2h, 9h, 11min},
      {"all nodes behind", -2h, -2h, -2h, 9h, 11min},
      {"one node ahead", 0h, 0h, 2h, 9h, 11min},
      {"one node behind", 0h, 0h, -2h, 9h, 11min},
      {"a step forward during the set-up", 0h, 2h, 2h, 9h, 10min},
      {"a step back during the set-up", 0h, -2h, -2h, 9h, 10min},
      {"a small step, with the driver there", 0h, 5min, 5min, 11min, 11min},
  };
  const Time noon(12h);
  const Job job{.plan = {.time_limit = 30min}, .attempts = {{.started_at = noon}}};
  for (const Case& c : cases) {
    const std::vector<Event> events = {{.node = 0, .time = noon + c.first_skew + 1min},
                                       {.node = 1, .time = noon + c.second_skew + 1min},
                                       {.node = 0, .time = noon + c.first_skew + 10min},
                                       {.node = 1, .time = noon + c.second_skew + 11min}};
    const Time end =
        end_of_attempt({.executor = ExecutorKind::slurm}, job, events, noon + c.batch_skew, noon + c.concluded_after);
    EXPECT_EQ(end - noon, c.want) << c.name;
  }
}

}  // namespace
}  // namespace meshci::policy
