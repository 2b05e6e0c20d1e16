#include "store/history/code_records.h"

#include <gtest/gtest.h>

#include "common/platform/random.h"
#include "store/sql/backup.h"
#include "tests/scratch.h"

namespace meshci::store {
namespace {

CodeRecord record_with(const std::string& function) {
  return {.imported = {{"a b/é\n.py", {{function, "main"}}}, {"empty.py", {}}, {"old.py", {.knows_functions = false}}},
          .opened = {"data.json"},
          .listed = {"."},
          .sought = {"numpy"}};
}

class CodeRecordsTest : public testing::Test {
 protected:
  struct Night {
    std::string function;
    std::string scope = "nightly";
    Source source = {.branch = "main"};
    std::vector<bool> has_sent = {true, true};
    std::optional<RecordGap> gap;
    bool passes = true;
  };

  // Returns the attempt of its one job.
  std::int64_t add(const Night& night) {
    now += std::chrono::hours(1);
    NewPipeline pipeline{.work = std::vector<Work>(1)};
    pipeline.key = platform::random_key();
    pipeline.scope = night.scope;
    pipeline.source = night.source;
    pipeline.created_at = now;
    pipeline.jobs.push_back({.plan = job});
    pipeline_id = store.pipelines.add(pipeline).id;
    const std::int64_t attempt =
        store.attempts.add(store.pipelines.find(pipeline_id)->jobs.at(0).id, {.key = pipeline.key});
    store.attempts.add_batch(attempt, {.code = NodeRecords{record_with("of the first node"), {true, false}}});
    CodeRecord record = record_with(night.function);
    record.gap = night.gap;
    store.attempts.add_batch(attempt, {.code = NodeRecords{record, night.has_sent}});
    store.attempts.conclude(attempt,
                            night.passes ? Conclusion{} : Conclusion{AttemptStatus::failed, JobStatus::failed});
    return attempt;
  }

  std::optional<CodeRecord> latest(std::optional<std::int64_t> up_to = std::nullopt) const {
    const auto found = history::latest_records(store, "", "main", "nightly", {job.key(), {"another"}}, up_to);
    EXPECT_FALSE(found.contains({"another"}));
    return found.empty() ? std::nullopt : std::optional(*found.at(job.key()).record);
  }

  std::int64_t rows() const { return store.database().integer("SELECT count(*) FROM code_records"); }

  Scratch scratch;
  Store store = Store::open(scratch / "state", Access::create).value();
  const JobPlan job{.name = "a", .recipe = "a.yaml"};
  Time now;
  std::int64_t pipeline_id = 0;
};

TEST_F(CodeRecordsTest, ARecordIsStoredOnceAndGoesWithTheLastOfItsLogs) {
  const std::int64_t first = add({"f"});
  const std::int64_t first_pipeline = pipeline_id;
  const std::int64_t second = add({.function = "f", .has_sent = {true, false}});
  EXPECT_EQ(rows(), 1);
  EXPECT_EQ(store.code_records.of_attempt(first), record_with("f"));

  store.retention.forget_logs(first_pipeline);
  EXPECT_EQ(store.code_records.of_attempt(first), std::nullopt);
  CodeRecord partial = record_with("f");
  partial.add_gap(RecordGap::node_missing, "node 1 sent none");
  EXPECT_EQ(store.code_records.of_attempt(second), partial);
  store.retention.forget_logs(pipeline_id);
  EXPECT_EQ(rows(), 0);
}

TEST_F(CodeRecordsTest, OnlyAPassedAndCompleteRunOfTheHistoryGivesOne) {
  add({.function = "in another scope", .scope = "weekly"});
  EXPECT_EQ(latest(), record_with("in another scope"));
  add({"older"});
  const std::int64_t older = store.timeline.milestone(pipeline_id).position;
  add({"good"});
  const Night others[] = {
      {.function = "later, in another scope", .scope = "weekly"},
      {.function = "failed", .passes = false},
      {.function = "cut", .gap = RecordGap::cut},
      {.function = "a node is missing", .has_sent = {false, true}},
      {.function = "another branch", .source = {.branch = "side"}},
      {.function = "uncommitted", .source = {.branch = "main", .dirty = true}},
      {.function = "rehearsal", .source = {.branch = "main", .rehearsal = true}},
      {.function = "pull request", .source = {.branch = "main", .purpose = Purpose::pull_request}},
      {.function = "bisection", .source = {.branch = "main", .purpose = Purpose::bisection}},
  };
  for (const Night& night : others) {
    add(night);
    EXPECT_EQ(latest(), record_with("good")) << night.function;
  }
  EXPECT_EQ(latest(older), record_with("older"));
}

TEST_F(CodeRecordsTest, ARecordSurvivesABackup) {
  const std::int64_t attempt = add({"f"});
  ASSERT_TRUE(back_up(store, scratch / "backup"));
  ASSERT_TRUE(restore(scratch / "backup", scratch / "restored", false, now));
  EXPECT_EQ(Store::open(scratch / "restored", Access::read)->code_records.of_attempt(attempt), record_with("f"));
}

}  // namespace
}  // namespace meshci::store
