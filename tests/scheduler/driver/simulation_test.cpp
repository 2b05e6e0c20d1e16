// The real driver, store and Slurm executor, against a fake Slurm and clock. The driver is crashed at random before and
// after every commit and every call of Slurm, which are all the steps that another process could see.
//
// MESHCI_SEED=N replays one schedule, and MESHCI_SCHEDULES=N sets how many there are.

#include <cstdlib>
#include <set>

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include "common/platform/random.h"
#include "scheduler/driver/driver.h"
#include "scheduler/executors/slurm.h"
#include "scheduler/workspace/workspace.h"
#include "tests/scheduler/driver/fake_slurm.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;
using End = Start::End;

struct SimulatedCrash {};

// Once it has blown, nothing that the driver does takes effect.
struct Fuse {
  int steps_left = -1;  // Below 0, it never blows.
  bool has_blown = false;

  bool blows() { return has_blown = has_blown || steps_left-- == 0; }
};

Fuse& fuse() {
  static Fuse only;
  return only;
}

int hook_commits(sqlite3* database, char** /*error*/, const sqlite3_api_routines* /*api*/) {
  sqlite3_commit_hook(database, [](void* /*unused*/) { return fuse().blows() ? 1 : 0; }, nullptr);
  return SQLITE_OK;
}

int setting(const char* name, int otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoi(text);
}

class Schedule {
 public:
  Schedule(store::Store& store, const platform::Path& tree, int seed) : store_(store), dice_(seed), slurm_(dice_) {
    Cluster cluster{.name = "c", .executor = ExecutorKind::slurm, .nodes = 4, .max_jobs = 1 + dice_.below(4)};
    cluster.exclude_for = 1min;
    cluster.remote = {.programs = "/nowhere", .grace = 10s};
    NewPipeline pipeline{{{.key = platform::random_key(),
                           .project = std::to_string(seed),
                           .source = {.tree = tree},
                           .clusters = {cluster}}}};
    pipeline.policy = {.retries = dice_.below(3), .hold_after = dice_.below(2)};
    for (int left = 1 + dice_.below(3); left > 0; --left) {
      const std::string name = fmt::format("job{}", left);
      pipeline.jobs.push_back(
          {.plan = {.name = name, .recipe = name, .cluster = "c", .nodes = 1 + dice_.below(2), .time_limit = 1h}});
    }
    pipeline.work.resize(pipeline.jobs.size());
    now_ += 24h * seed;
    fuse() = {};
    workspace::create_workspaces(store.state(), pipeline, {}).value();
    added_ = store.pipelines.add(pipeline);
    slurm_.fault_percent = dice_.below(12);
  }

  // Faults and crashes stop after a while, as they must if anything is to end.
  Pipeline play() {
    constexpr int kStormyTicks = 60;
    constexpr int kMostTicks = 400;
    const int cancel_at = dice_.percent(10) ? dice_.below(12) : -1;
    for (int tick = 0; tick < kMostTicks && !store_.pipelines.running().empty(); ++tick) {
      if (tick == kStormyTicks) slurm_.fault_percent = 0;
      if (tick == cancel_at) cancel();
      drive(tick < kStormyTicks);
      slurm_.advance(now_ += 1s * dice_.below(5));
    }
    // What is left in Slurm gets its chance to run twice.
    for (int tick = 0; tick < 10; ++tick) slurm_.advance(now_ += 1s);
    driver_.reset();
    return store_.pipelines.find(added_.id).value();
  }

  const FakeSlurm& slurm() const { return slurm_; }
  int crashes() const { return crashes_; }

 private:
  void cancel() {
    const Fuse lit = std::exchange(fuse(), {});  // Another process does this.
    store_.pipelines.request_cancel(added_.id, now_);
    fuse() = lit;
  }

  platform::Captured call(const std::vector<std::string>& argv) {
    if (fuse().blows()) throw SimulatedCrash{};
    platform::Captured answer = slurm_.run(argv);
    if (fuse().blows()) throw SimulatedCrash{};
    return answer;
  }

  void drive(bool may_crash) {
    if (!driver_) {
      fuse() = {.steps_left = may_crash ? dice_.below(30) : -1};
      auto executor =
          std::make_shared<executors::SlurmExecutor>([this](const auto& argv, const auto&) { return call(argv); });
      driver_.emplace(store_, Driver::Setup{.make_executor = [executor](ExecutorKind /*kind*/) { return executor; }});
    }
    try {
      driver_->tick(now_);
      return;
    } catch (const SimulatedCrash&) {  // NOLINT(bugprone-empty-catch): handled below.
    } catch (const store::DatabaseError&) {
      if (!fuse().has_blown) throw;
    }
    driver_.reset();
    fuse() = {};
    ++crashes_;
    // Slurm goes on while nobody drives.
    for (int away = dice_.below(4); away > 0; --away) slurm_.advance(now_ += 1s * dice_.below(20));
  }

  store::Store& store_;
  Dice dice_;
  FakeSlurm slurm_;
  Time now_;
  store::Pipelines::Added added_;
  std::optional<Driver> driver_;
  int crashes_ = 0;
};

void check_attempt(const Attempt& attempt, const std::vector<Start>& starts) {
  EXPECT_TRUE(attempt.ended());
  EXPECT_LE(std::ranges::count(starts, attempt.key, &Start::key), 1) << "a command started twice";
  const auto start = std::ranges::find(starts, attempt.key, &Start::key);
  if (start == starts.end()) {
    EXPECT_NE(attempt.status, AttemptStatus::passed) << "it passed without running";
    return;
  }
  EXPECT_FALSE(start->overlapped) << "a retry ran beside the attempt before it";
  EXPECT_EQ(attempt.status == AttemptStatus::passed, start->end == End::passed);
  if (start->end != End::interrupted) {
    EXPECT_EQ(attempt.metrics.steps, start->steps);
  }
}

void check_job(const Pipeline& pipeline, const Job& job, const std::vector<Start>& all) {
  SCOPED_TRACE(job.plan.name);
  std::vector<Start> starts;
  std::ranges::copy_if(all, std::back_inserter(starts), [&](const Start& one) { return one.job == job.plan.name; });
  EXPECT_TRUE(job.ended());
  EXPECT_LE(std::ssize(starts), pipeline.policy.retries + 1);
  for (const Attempt& attempt : job.attempts) check_attempt(attempt, starts);
  for (const Start& start : starts) {
    EXPECT_EQ(std::ranges::count(job.attempts, start.key, &Attempt::key), 1) << "a start that nobody knows of";
    EXPECT_TRUE(!start.was_stopped || pipeline.cancel_requested_at) << "a healthy job was given up";
    if (&start == &starts.back()) continue;
    EXPECT_TRUE(start.end == End::hardware || start.end == End::interrupted) << "it ran again after a pass or a bug";
  }
  const bool was_left_to_retry = !pipeline.cancel_requested_at && job.failures() <= pipeline.policy.retries;
  if (was_left_to_retry && job.status == JobStatus::failed) {
    EXPECT_FALSE(job.last_attempt()->diagnosis->retryable()) << "a retry was lost";
  }
}

class Simulation : public testing::TestWithParam<int> {
 public:
  static constexpr int kShards = 8;

 protected:
  Simulation() {
    sqlite3_auto_extension(reinterpret_cast<void (*)()>(hook_commits));
    std::filesystem::create_directories(root / "tree");
  }
  ~Simulation() override {
    fuse() = {};
    sqlite3_reset_auto_extension();
    platform::remove_tree(root);
  }

  // In memory if possible: each commit waits for the disk.
  platform::Path root = (::access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path()) /
                        ("meshci-" + platform::random_key());
};

TEST_P(Simulation, NoCommandStartsTwiceAndEveryJobEnds) {
  const int only = setting("MESHCI_SEED", -1);
  const int schedules = only >= 0 ? only + 1 : setting("MESHCI_SCHEDULES", MESHCI_SCHEDULES);
  store::Store store = store::Store::open(root / "state", store::Access::create).value();
  std::set<std::string> faults;
  int crashes = 0;
  for (int seed = GetParam(); seed < schedules && !HasFailure(); seed += kShards) {
    if (seed < only) continue;
    SCOPED_TRACE(fmt::format("MESHCI_SEED={}", seed));
    Schedule schedule(store, root / "tree", seed);
    const Pipeline pipeline = schedule.play();
    EXPECT_TRUE(pipeline.ended());
    for (const Job& job : pipeline.jobs) check_job(pipeline, job, schedule.slurm().starts);
    for (const auto& [name, count] : schedule.slurm().seen) faults.insert(name);
    crashes += schedule.crashes();
    platform::remove_tree(store.state().logs());
  }
  if (only >= 0 || schedules < 1000 || HasFailure()) return;
  EXPECT_EQ(faults.size(), 14U) << "some fault never happened, so this proves less than it says";
  EXPECT_GT(crashes, schedules / kShards);
  fmt::print("{} crashes\n", crashes);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Simulation, testing::Range(0, Simulation::kShards));

}  // namespace
}  // namespace meshci::driver
