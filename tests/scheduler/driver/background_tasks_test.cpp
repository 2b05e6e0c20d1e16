#include "scheduler/driver/background_tasks.h"

#include <future>

#include <gtest/gtest.h>

#include "tests/scratch.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;

class BackgroundTasksTest : public testing::Test {
 protected:
  void drain_until(const bool& done) {
    while (!done) tasks.drain(10ms);
  }

  Scratch scratch;
  store::Store store = store::Store::open(scratch / "state", store::Access::create).value();
  BackgroundTasks tasks{store, true};
};

TEST_F(BackgroundTasksTest, OneThatIsStuckHoldsUpNeitherTheDriverNorAnotherPool) {
  std::promise<void> controller;
  const std::future<void> answer = controller.get_future();
  bool answered = false;
  bool read = false;
  tasks.start(ExecutorKind::slurm, "squeue", [&](const store::Store& /*reader*/) -> BackgroundTasks::Completion {
    answer.wait();
    return [&] { answered = true; };
  });
  tasks.start(kFilePool, "spool", [&](const store::Store& reader) -> BackgroundTasks::Completion {
    EXPECT_NE(&reader, &store);
    return [&, there = std::this_thread::get_id()] {
      EXPECT_NE(there, std::this_thread::get_id());
      read = true;
    };
  });
  drain_until(read);
  EXPECT_TRUE(tasks.is_busy("squeue"));
  EXPECT_TRUE(tasks.is_busy(ExecutorKind::slurm));
  EXPECT_FALSE(tasks.is_busy(kFilePool));
  controller.set_value();
  drain_until(answered);
  EXPECT_FALSE(tasks.is_busy("squeue"));
}

TEST_F(BackgroundTasksTest, WhatOneThrowsReachesTheDriver) {
  tasks.start(kFilePool, "spool",
              [](const store::Store& /*reader*/) -> BackgroundTasks::Completion { throw EnvironmentError("x"); });
  EXPECT_THROW(drain_until(false), EnvironmentError);
}

}  // namespace
}  // namespace meshci::driver
