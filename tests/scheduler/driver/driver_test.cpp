#include "scheduler/driver/driver.h"

#include <gtest/gtest.h>

#include "common/core/text.h"
#include "common/logs/spool.h"
#include "server/operations/request.h"
#include "tests/scratch.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;

// One node whose agent the test plays. The tests of the programs use real ones.
struct Node {
  AttemptDir dir;
  int submissions = 0;
  bool alive = false;
  bool dies_while_submitting = false;
  std::string spool;
  std::int64_t events = 0;

  void write(Fact fact, std::size_t held_back = 0) {
    spool += logs::encode_record({.number = ++events, .time = Time(5s), .fact = std::move(fact)});
    platform::replace_file(dir.spool(0), spool.substr(0, spool.size() - held_back));
  }
};

struct Crash {};

class FakeExecutor final : public executors::Executor {
 public:
  explicit FakeExecutor(Node& node) : node_(node) {}
  executors::Receipt submit(const executors::Allocation& allocation, const executors::Order& /*order*/) override {
    node_.dir = allocation.dir;
    node_.alive = true;
    ++node_.submissions;
    if (std::exchange(node_.dies_while_submitting, false)) throw Crash{};
    return {};
  }
  std::vector<ExecutorStatus> poll(const std::vector<executors::Allocation>& /*allocations*/) override {
    return {node_.alive ? ExecutorStatus{Presence::running, {0}} : ExecutorStatus{Presence::ended}};
  }
  void withdraw(const executors::Allocation& /*allocation*/) override { ADD_FAILURE() << "nothing local is queued"; }
  bool kill(const executors::Allocation& /*allocation*/) override {
    node_.alive = false;
    return true;
  }

 private:
  Node& node_;
};

class DriverTest : public testing::Test {
 protected:
  // The job is stored with these patterns and rules unchecked, as if another version had planned it.
  explicit DriverTest(const std::vector<std::string>& step_patterns = {}, const std::string& triage_rules = "") {
    scratch.write("tree/meshci.yaml", "scopes: {s: {recipes: [a.yaml]}}");
    scratch.write("tree/a.yaml", "ci: {command: x, time: '1'}");
    const operations::Request request{.tree = scratch / "tree", .scope = "s"};
    auto prepared =
        operations::prepare_pipeline(request, operations::plan_request(request).value(), store.state(), Time());
    Work& work = prepared->pipeline.work.at(0);
    work.step_patterns = step_patterns;
    work.triage_rules = triage_rules;
    added = store.pipelines.add(prepared->pipeline);
    id = added.id;
  }

  Driver new_driver() {
    return {store, {.make_executor = [this](ExecutorKind /*kind*/) { return std::make_shared<FakeExecutor>(node); }}};
  }

  // Every call is a new driver's.
  void drain(const Moment& now = Time()) {
    Driver driver = new_driver();
    drain(driver, now);
  }
  static void drain(Driver& driver, const Moment& now) {
    while (driver.tick(now)) {
    }
  }

  void run_to_end(const std::string& output, int exit_code) {
    drain();
    node.write(Output{0, output});
    node.write(ProcessExited{0, {.code = exit_code}});
    node.write(NodeFinished{});
    node.alive = false;
    drain(Time(10s));
  }

  Attempt attempt() const { return store.pipelines.find(id)->jobs.at(0).attempts.at(0); }

  Scratch scratch;
  store::Store store = store::Store::open(scratch / "state", store::Access::create).value();
  std::int64_t id = 0;
  store::Pipelines::Added added;
  Node node;
};

TEST_F(DriverTest, ReadsEachStepOnceAcrossRestartsAndTornRecords) {
  drain();
  node.write(Output{0, "{'loss': 3.0, 'epoch': 0.1}\n"});
  node.write(Output{0, "{'loss': 2.0, 'epoch': 0.2}\n"}, 3);
  drain();
  EXPECT_EQ(attempt().metrics.steps, 1);

  node.write(ProcessExited{0, {}});
  node.write(NodeFinished{});
  node.alive = false;
  drain(Time(10h));
  EXPECT_EQ(store.pipelines.find(id)->status, PipelineStatus::passed);
  EXPECT_EQ(attempt().metrics.steps, 2);
  EXPECT_EQ(attempt().metrics.last_loss, 2.0);
  EXPECT_EQ(attempt().ended_at, Time(5s));
  EXPECT_EQ(node.submissions, 1);
}

struct UnusablePatternsTest : DriverTest {
  UnusablePatternsTest() : DriverTest({R"((?<=nll )(?P<loss>\S+))"}) {}
};

TEST_F(UnusablePatternsTest, FailAJobThatExitsZero) {
  run_to_end("update 1 nll nan\n", 0);
  EXPECT_EQ(attempt().status, AttemptStatus::failed);
  EXPECT_EQ(attempt().diagnosis.value().category, Category::environment);
  EXPECT_TRUE(has(attempt().diagnosis->summary, "the step pattern")) << attempt().diagnosis->summary;
}

struct UnusableRulesTest : DriverTest {
  UnusableRulesTest() : DriverTest({}, "- {category: no_such_category, pattern: a, example: a}") {}
};

TEST_F(UnusableRulesTest, AreMentionedInTheDiagnosis) {
  run_to_end("KeyError: 'labels'\n", 1);
  EXPECT_TRUE(has(attempt().diagnosis.value().advice, "without the project's triage rules"));
  EXPECT_TRUE(has(attempt().diagnosis->advice, "no_such_category")) << attempt().diagnosis->advice;
}

TEST_F(UnusableRulesTest, DoNotFailAJob) {
  run_to_end("step 1 | loss 2\n", 0);
  EXPECT_EQ(attempt().status, AttemptStatus::passed);
}

TEST_F(DriverTest, SubmitsTheSameAttemptAgainAfterDyingInTheMiddle) {
  node.dies_while_submitting = true;
  EXPECT_THROW(drain(), Crash);
  const AttemptDir first = node.dir;
  drain(Time(10h));
  EXPECT_EQ(node.dir.path, first.path);
  EXPECT_EQ(attempt().status, AttemptStatus::running);
}

TEST_F(DriverTest, KillsAnAgentThatOutstaysItsTimeLimit) {
  Driver driver = new_driver();
  drain(driver, Time());
  drain(driver, Time(1min + policy::kAgentPatience));
  EXPECT_TRUE(node.alive);
  drain(driver, Time(2min));
  drain(driver, Time(2min));
  EXPECT_EQ(attempt().status, AttemptStatus::lost);
  EXPECT_EQ(attempt().diagnosis->category, Category::node_failure);
}

TEST_F(DriverTest, TimesAnAttemptByTheClockThatCannotBeSet) {
  Driver driver = new_driver();
  drain(driver, {Time(20h), {"boot", 5min}});
  for (const auto uptime : {5min + 1s, 5min + 50s}) drain(driver, {Time(30h), {"boot", uptime}});
  EXPECT_TRUE(node.alive);
  for (int twice = 0; twice < 2; ++twice) drain(driver, {Time(1h), {"boot", 7min}});
  EXPECT_EQ(attempt().status, AttemptStatus::lost);
  EXPECT_EQ(attempt().ended_at, Time(20h + 2min));
}

TEST_F(DriverTest, LeavesTheLimitToAnAgentThatStillReportsAfterAReboot) {
  drain({Time(), {"first boot", 5min}});
  Driver driver = new_driver();
  for (auto later = 0s; later < 50s; later += 10s) {
    drain(driver, {Time(10h + later), {"second boot", later}});
    node.write(Sample{});
  }
  EXPECT_TRUE(node.alive);
}

TEST_F(DriverTest, UsesNoForceOnAnAttemptThatEndedWhileItWasAway) {
  drain();
  // More than one tick reads, so the attempt is still open when the next moves are decided.
  for (int record = 0; record < 3; ++record) node.write(Output{0, std::string(logs::kMaxRecordBytes / 2, 'x') + "\n"});
  node.write(NodeFinished{});
  node.alive = false;
  new_driver().tick(Time(10h));
  ASSERT_FALSE(attempt().ended());
  EXPECT_FALSE(attempt().killed);
}

TEST_F(DriverTest, FailsAJobWhoseFilesAreGoneAndMovesOn) {
  platform::remove_tree(store.state().default_work_dir());
  drain();
  EXPECT_EQ(store.pipelines.find(id)->status, PipelineStatus::failed);
  EXPECT_EQ(attempt().diagnosis->category, Category::environment);
}

TEST_F(DriverTest, ALogThatCannotBeWrittenEndsItsAttemptWhichIsRetried) {
  drain();
  node.write(Output{0, "step 1 | loss 2\n"});
  std::filesystem::create_directories(store.state().log(attempt().key));
  drain();
  EXPECT_EQ(attempt().diagnosis->category, Category::storage);
  EXPECT_TRUE(attempt().killed);
  EXPECT_EQ(node.submissions, 2);
}

TEST_F(DriverTest, ASpoolThatRepeatsAnEventEndsOnlyItsAttempt) {
  drain();
  node.write(OomKill{});
  node.events = 0;
  node.write(OomKill{});
  drain();
  EXPECT_EQ(attempt().status, AttemptStatus::failed);
}

TEST_F(DriverTest, ALogThatCannotBeWrittenDoesNotStopACancel) {
  drain();
  node.write(Output{0, "x\n"});
  scratch.write("state/logs", "a file in the folder's place");
  store.pipelines.request_cancel(id, Time());
  drain();
  EXPECT_EQ(store.pipelines.find(id)->status, PipelineStatus::cancelled);
  EXPECT_FALSE(node.alive);
}

TEST_F(DriverTest, DoesNothingWhileAnotherHoldsTheLock) {
  Driver first = new_driver();
  first.tick(Time());
  drain();
  EXPECT_EQ(node.submissions, 0);
}

}  // namespace
}  // namespace meshci::driver
