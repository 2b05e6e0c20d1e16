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
  const Pool files{scratch.path()};
  const Pool slurm{scratch.path(), Pool::Use::executor, ExecutorKind::slurm};
  store::Store store = store::Store::open(scratch / "state", store::Access::create).value();
  BackgroundTasks tasks{store, true};
};

TEST_F(BackgroundTasksTest, OneThatIsStuckHoldsUpNeitherTheDriverNorAnotherPool) {
  std::promise<void> controller;
  const std::future<void> answer = controller.get_future();
  bool answered = false;
  bool read = false;
  tasks.start(slurm, "squeue", [&](const store::Store& /*reader*/) -> BackgroundTasks::Completion {
    answer.wait();
    return [&] { answered = true; };
  });
  tasks.start(files, "spool", [&](const store::Store& reader) -> BackgroundTasks::Completion {
    EXPECT_NE(&reader, &store);
    return [&, there = std::this_thread::get_id()] {
      EXPECT_NE(there, std::this_thread::get_id());
      read = true;
    };
  });
  drain_until(read);
  EXPECT_TRUE(tasks.is_busy("squeue"));
  EXPECT_TRUE(tasks.is_busy(slurm));
  EXPECT_FALSE(tasks.is_busy(files));
  controller.set_value();
  drain_until(answered);
  EXPECT_FALSE(tasks.is_busy("squeue"));
}

TEST_F(BackgroundTasksTest, OneWorkDirCannotUseUpAnothersThreads) {
  std::promise<void> server;
  const std::shared_future<void> answer = server.get_future();
  for (int index = 0; index < 10; ++index) {
    tasks.start(files, std::to_string(index), [answer](const store::Store& /*reader*/) {
      answer.wait();
      return BackgroundTasks::Completion();
    });
  }
  bool read = false;
  tasks.start({scratch / "other"}, "spool",
              [&](const store::Store& /*reader*/) -> BackgroundTasks::Completion { return [&] { read = true; }; });
  drain_until(read);
  EXPECT_TRUE(tasks.is_busy(files));
  server.set_value();
}

TEST_F(BackgroundTasksTest, WhatOneThrowsReachesTheDriver) {
  tasks.start(files, "spool",
              [](const store::Store& /*reader*/) -> BackgroundTasks::Completion { throw EnvironmentError("x"); });
  EXPECT_THROW(drain_until(false), EnvironmentError);
}

}  // namespace
}  // namespace meshci::driver
