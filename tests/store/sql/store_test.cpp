#include "store/sql/store.h"

#include <algorithm>
#include <limits>

#include <gtest/gtest.h>

#include "server/report/pipeline_documents.h"
#include "store/sql/schema.h"
#include "store/sql/watch.h"
#include "tests/scratch.h"

namespace meshci::store {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

NewPipeline pipeline_with(PipelineHeader header, const std::vector<JobPlan>& jobs = {}) {
  header.key = platform::random_key();
  NewPipeline pipeline{{std::move(header)}, std::vector<Work>(jobs.size())};
  for (const JobPlan& plan : jobs) pipeline.jobs.push_back({.plan = plan});
  return pipeline;
}

class StoreTest : public testing::Test {
 protected:
  std::int64_t new_attempt() {
    pipeline_id = store.pipelines.add(pipeline_with({}, {{.name = "it's"}})).id;
    return store.attempts.add(store.pipelines.find(pipeline_id)->jobs.at(0).id, {.key = platform::random_key()});
  }
  Metrics metrics() const { return store.pipelines.find(pipeline_id)->jobs.at(0).last_attempt()->metrics; }

  Scratch scratch;
  Store store = Store::open(scratch / "a?b#c%20", Access::create).value();
  std::int64_t pipeline_id = 0;
};

TEST_F(StoreTest, CommitsWaitForTheDiskAgainAfterABatch) {
  constexpr int kFull = 2;
  const std::int64_t attempt = new_attempt();
  store.attempts.mark_started(attempt, Time());
  EXPECT_EQ(store.database().integer("PRAGMA synchronous"), kFull);
  const Event event{.number = 1, .fact = OomKill{}};
  EXPECT_THROW(store.attempts.add_batch(attempt, {.events = {event, event}}), DatabaseError);
  EXPECT_EQ(store.database().integer("PRAGMA synchronous"), kFull);
}

TEST_F(StoreTest, AWatchSeesWhatAWholeReadDoes) {
  NewPipeline planned = pipeline_with({}, {{.name = "d"}, {.name = "c"}, {.name = "b"}, {.name = "a"}});
  planned.skipped = {{.recipe = "left out"}};
  const Pipelines::Added added = store.pipelines.add(planned);
  Watch watch(store);
  const std::vector<Job> jobs = watch.pipeline(added.id).jobs;
  const auto fail_once = [&](const Job& job, JobStatus then) {
    store.attempts.conclude(store.attempts.add(job.id, {.key = job.plan.name}), {AttemptStatus::failed, then});
  };
  std::int64_t attempt = 0;
  const std::function<void()> changes[] = {
      [&] { attempt = store.attempts.add(jobs[2].id, {.key = "first"}); },
      [&] { store.attempts.add_batch(attempt, {.steps = {{0, {1, 2.5}}}}); },
      [&] { fail_once(jobs[0], JobStatus::queued); },
      [&] { store.jobs.skip(jobs[3].id, "why"); },
      [&] { store.pipelines.request_cancel(added.id, Time()); },
      [&] { store.attempts.conclude(attempt, {AttemptStatus::passed, JobStatus::passed}); },
      [&] { store.pipelines.end(added.id, PipelineStatus::cancelled, Time()); },
  };
  for (const auto& change : changes) {
    change();
    EXPECT_EQ(report::to_json(report::PipelineDocument{watch.pipeline(added.id)}),
              report::to_json(report::PipelineDocument{store.pipelines.find(added.id).value()}));
  }
  EXPECT_TRUE(watch.running().empty());
}

TEST_F(StoreTest, AJobsPaceIsLearntWithinItsScope) {
  const auto job_of = [&](const char* scope) {
    const NewPipeline planned = pipeline_with({.scope = scope}, {{.name = "a"}});
    return store.pipelines.find(store.pipelines.add(planned).id)->jobs.at(0).id;
  };
  const std::int64_t attempt = store.attempts.add(job_of("nightly"), {.key = "k"});
  store.observations.set_pace(attempt, {});
  store.attempts.conclude(attempt, {AttemptStatus::passed, JobStatus::passed});
  EXPECT_EQ(store.observations.earlier_paces(job_of("nightly"), 10).size(), 1U);
  EXPECT_EQ(store.observations.earlier_paces(job_of("release"), 10).size(), 0U);
}

TEST_F(StoreTest, AForksCommitSaysNothingOfAHostWhoeverStartedIt) {
  for (const Cluster& cluster : {Cluster{.name = "own"}, Cluster{.name = "fork", .confinement = Confinement{}}}) {
    const NewPipeline planned = pipeline_with({.clusters = {cluster}}, {{.name = "a", .cluster = cluster.name}});
    const std::int64_t job = store.pipelines.find(store.pipelines.add(planned).id)->jobs.at(0).id;
    store.attempts.conclude(store.attempts.add(job, {.key = cluster.name}), {AttemptStatus::failed, JobStatus::failed});
  }
  const std::vector<Visit> visits = store.hosts.visits_since({});
  ASSERT_EQ(visits.size(), 1U);
  EXPECT_EQ(visits[0].cluster, "own");
}

TEST_F(StoreTest, TheNightBeforeWasAskedForInTheSameWay) {
  const auto add = [&](const Source& source) {
    return store.pipelines.find(store.pipelines.add(pipeline_with({.source = source})).id).value();
  };
  const Pipeline whole = add({.whole = true});
  const Pipeline of_a_cluster = add({.cluster = "h100", .whole = true});
  add({.cluster = "h100"});
  add({});
  EXPECT_EQ(store.timeline.news_since(add({.cluster = "h100", .whole = true})),
            store.timeline.milestone(of_a_cluster.id).position);
  EXPECT_EQ(store.timeline.news_since(add({.whole = true})), store.timeline.milestone(whole.id).position);
}

TEST_F(StoreTest, KeepsNumbersThatAreNotFinite) {
  const std::int64_t id = new_attempt();
  store.attempts.add_batch(id, {.steps = {{0, {1, -kInfinity, kNan}}, {0, {2, kNan, std::nullopt}}}});
  const std::vector<Step> steps = store.attempts.curves_of(id).front();
  EXPECT_EQ(steps.at(0).loss, -kInfinity);
  EXPECT_TRUE(std::isnan(steps.at(0).grad_norm.value()));
  EXPECT_EQ(steps.at(1).grad_norm, std::nullopt);
  EXPECT_TRUE(std::isnan(metrics().last_loss.value()));
}

TEST_F(StoreTest, MergesTheRanksOfAStepInAnyOrder) {
  for (const double last : {4.0, kInfinity}) {
    std::vector<RankStep> prints = {{0, {.number = 5, .mem_gib = 9}},
                                    {1, {.number = 5, .loss = 2, .mem_gib = 1}},
                                    {2, {.number = 5, .loss = last}}};
    do {
      const std::int64_t id = new_attempt();
      for (const RankStep& print : prints) store.attempts.add_batch(id, {.steps = {print}});
      EXPECT_EQ(metrics().steps, 1);
      EXPECT_EQ(metrics().last_loss, last == kInfinity ? last : 2.0);
      EXPECT_EQ(metrics().peak_mem_gib, 9);
      EXPECT_EQ(store.attempts.curves_of(id).front().at(0).mem_gib, 9);
    } while (std::ranges::next_permutation(prints, {}, &RankStep::rank).found);
  }
}

TEST_F(StoreTest, NamesTheLowestOfTheFullestRanksInAnyOrder) {
  std::vector<RankPeak> peaks = {{0, 40}, {1, 70}, {2, 70}};
  do {
    const std::int64_t id = new_attempt();
    for (const RankPeak& peak : peaks)
      store.attempts.add_batch(id, {.samples = {{.node = peak.rank.value(), .fact = Sample{.rank_peaks = {peak}}}}});
    EXPECT_EQ(metrics().usage.peak_allocated_gib, 70);
    EXPECT_EQ(metrics().usage.fullest_rank, 1);
    EXPECT_EQ(store.observations.rank_peaks_of(id), (std::map<int, double>{{0, 40}, {1, 70}, {2, 70}}));
  } while (std::ranges::next_permutation(peaks, {}, &RankPeak::rank).found);
}

TEST_F(StoreTest, StoresABatchWholeOrNotAtAll) {
  const std::int64_t id = new_attempt();
  const Event event{.number = 1, .fact = OomKill{}};
  store.attempts.add_batch(id,
                           {.cursor = {.spool_offsets = {{0, 10}}, .last_frame = {.lines = 1}}, .has_new_frame = true});
  // The frame is written last, and clashes.
  const Batch clashing{
      .cursor = {.spool_offsets = {{0, 20}}}, .events = {event}, .steps = {{0, {1, 1.0}}}, .has_new_frame = true};
  EXPECT_THROW(store.attempts.add_batch(id, clashing), DatabaseError);
  EXPECT_EQ(store.attempts.cursor_of(id).spool_offsets.at(0), 10);
  EXPECT_TRUE(store.attempts.events_of(id).empty());
  EXPECT_EQ(metrics().steps, 0);
}

TEST(Migrations, ApplyOnlyWhatIsMissingAndKeepTheRows) {
  const Scratch scratch;
  const Database database(scratch / "db", Database::Mode::read_write);
  const std::string_view steps[] = {"CREATE TABLE t (a); INSERT INTO t VALUES (7)", "ALTER TABLE t ADD b DEFAULT 1",
                                    "UPDATE t SET a = 0; NOT SQL"};
  ASSERT_TRUE(migrate(database, std::span(steps, 1)));
  EXPECT_THROW((void)migrate(database, steps), DatabaseError);
  EXPECT_EQ(check_version(database, steps).value(), 1);
  ASSERT_TRUE(migrate(database, std::span(steps, 2)));
  EXPECT_EQ(database.integer("SELECT a + b FROM t"), 8);
  EXPECT_FALSE(migrate(database, std::span(steps, 1))) << "it is now the newer one";
}

}  // namespace
}  // namespace meshci::store
