#include <gtest/gtest.h>

#include "common/platform/stop_file.h"
#include "scheduler/driver/attempt_steps.h"
#include "tests/scratch.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;

class WatchForHang : public testing::Test {
 protected:
  // A job with one attempt, which last stepped at time 0.
  Job add(PipelineHeader pipeline, JobPlan plan, std::chrono::seconds longest_silence = {}) {
    pipeline.key = platform::random_key();
    const std::int64_t id = store.pipelines.add({{std::move(pipeline), {{.plan = std::move(plan)}}}, {Work{}}}).id;
    const std::int64_t attempt =
        store.attempts.add(store.pipelines.find(id)->jobs.at(0).id, {.key = platform::random_key()});
    store.observations.set_pace(attempt,
                                {.active_at = Time(), .has_stepped = true, .longest_silence = longest_silence});
    return store.pipelines.find(id)->jobs.at(0);
  }
  void end(const Job& job, AttemptStatus status = AttemptStatus::passed) {
    store.attempts.conclude(job.last_attempt()->id, {.status = status});
  }
  bool asks(const Job& job, Time::duration at) {
    if (const auto pace = watch_for_hang(store, job, dir, Time(at)).pace)
      store.observations.set_pace(job.last_attempt()->id, *pace);
    return std::filesystem::remove(dir.inquiry());
  }

  Scratch scratch;
  AttemptDir dir{scratch.path()};
  store::Store store = store::Store::open(scratch / "state", store::Access::create).value();
};

TEST_F(WatchForHang, TakesItsLimitFromThisJobsPassedRunsAlone) {
  end(add({}, {}, 1min));
  end(add({}, {}, 1h), AttemptStatus::failed);
  end(add({.project = "other"}, {}, 1h));
  end(add({.source = {.rehearsal = true}}, {}, 1h));
  end(add({.source = {.purpose = Purpose::pull_request}}, {}, 1h));
  end(add({.source = {.purpose = Purpose::bisection}}, {}, 1h));
  end(add({.source = {.dirty = true}}, {}, 1h));
  end(add({.source = {.branch = "other"}}, {}, 1h));
  end(add({}, {.recipe = "other"}, 1h));
  end(add({}, {.variant = "other"}, 1h));
  end(add({}, {.cluster = "other"}, 1h));
  const Job job = add({}, {});
  EXPECT_FALSE(asks(job, 3min - 1s));
  EXPECT_TRUE(asks(job, 3min));
  EXPECT_FALSE(asks(job, 4min));
}

TEST_F(WatchForHang, OrdersAgainAStopThatCouldNotBeWritten) {
  const Job job = add({}, {});
  store.observations.set_pace(job.last_attempt()->id,
                              {.active_at = Time(), .has_stepped = true, .asked_at = Time(1h), .stopped_at = Time(2h)});
  watch_for_hang(store, job, dir, Time(2h + 1s));
  EXPECT_EQ(platform::read_stop(dir), StopReason::stalled);
}

TEST_F(WatchForHang, LeavesAJobThatIsBeingStoppedAlone) {
  platform::order_stop(dir, StopReason::peer_failed);
  EXPECT_FALSE(asks(add({}, {}), 1h));
}

}  // namespace
}  // namespace meshci::driver
