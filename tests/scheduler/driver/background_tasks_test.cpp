#include "driver/errands.h"

#include <future>

#include <gtest/gtest.h>

#include "tests/scratch.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;

class ErrandsTest : public testing::Test {
 protected:
  void settle_until(const bool& done) {
    while (!done) errands.settle(10ms);
  }

  Scratch scratch;
  store::Store store = store::Store::open(scratch / "state", store::Access::create).value();
  Errands errands{store, true};
};

TEST_F(ErrandsTest, OneThatIsStuckHoldsUpNeitherTheDriverNorAnotherLane) {
  std::promise<void> controller;
  const std::future<void> answer = controller.get_future();
  bool answered = false;
  bool read = false;
  errands.start(Lane::slurm, "squeue", [&](const store::Store& /*reader*/) -> Errands::Sequel {
    answer.wait();
    return [&] { answered = true; };
  });
  errands.start(Lane::files, "spool", [&](const store::Store& reader) -> Errands::Sequel {
    EXPECT_NE(&reader, &store);
    return [&, there = std::this_thread::get_id()] {
      EXPECT_NE(there, std::this_thread::get_id());
      read = true;
    };
  });
  settle_until(read);
  EXPECT_TRUE(errands.is_busy("squeue"));
  EXPECT_TRUE(errands.is_busy(Lane::slurm));
  EXPECT_FALSE(errands.is_busy(Lane::files));
  controller.set_value();
  settle_until(answered);
  EXPECT_FALSE(errands.is_busy("squeue"));
}

TEST_F(ErrandsTest, WhatOneThrowsReachesTheDriver) {
  errands.start(Lane::files, "spool",
                [](const store::Store& /*reader*/) -> Errands::Sequel { throw EnvironmentError("x"); });
  EXPECT_THROW(settle_until(false), EnvironmentError);
}

}  // namespace
}  // namespace meshci::driver
