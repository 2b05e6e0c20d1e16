#include <gtest/gtest.h>

#include "scheduler/policy/budget.h"
#include "scheduler/policy/follow.h"
#include "scheduler/policy/hosts.h"
#include "scheduler/policy/moves.h"

namespace meshci::policy {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

Job queued(const std::string& name, int nodes) {
  return {.plan = {.name = name, .recipe = name, .cluster = "c", .nodes = nodes, .gpus_per_node = 2, .time_limit = 1h}};
}

Job ended(const std::string& name, JobStatus status, std::optional<Diagnosis> diagnosis = {}, int steps = 0) {
  Job job = queued(name, 1);
  job.status = status;
  job.attempts = {{.status = diagnosis ? AttemptStatus::failed : AttemptStatus::passed,
                   .started_at = Time(),
                   .ended_at = Time(6min),
                   .metrics = {.steps = steps},
                   .diagnosis = std::move(diagnosis)}};
  return job;
}

Job died(const std::string& name, const char* signature = "s", Category category = Category::import_error,
         int steps = 0) {
  return ended(name, JobStatus::failed, Diagnosis{.category = category, .signature = signature}, steps);
}

Job running(const std::string& name, int nodes, Attempt attempt = {}) {
  Job job = queued(name, nodes);
  job.status = JobStatus::running;
  job.attempts = {std::move(attempt)};
  return job;
}

Pipeline on_slurm(std::vector<Job> jobs, Policy policy = {}) {
  return {{.project = "p",
           .clusters = {{.name = "c", .executor = ExecutorKind::slurm, .nodes = 8}},
           .policy = std::move(policy)},
          std::move(jobs)};
}

// Starts by name, and withheld jobs as "held:name".
Texts moves_of(const Pipeline& pipeline) {
  Texts texts;
  const std::vector pipelines = {pipeline};
  for (const Move& move : next_moves(pipelines, {}, Time())) {
    if (const auto* start = std::get_if<StartAttempt>(&move)) texts.push_back(start->job->plan.name);
    if (const auto* kept = std::get_if<WithholdJob>(&move))
      texts.push_back(std::string(name_of(kept->why)).append(":").append(kept->job->plan.name));
  }
  return texts;
}

TEST(Order, IsRetriesThenTouchedThenSmall) {
  Job touched = queued("touched", 3);
  touched.plan.touched = true;
  Pipeline pipeline =
      on_slurm({queued("two", 2), queued("one", 1), touched, ended("retry", JobStatus::queued, Diagnosis{})});
  EXPECT_EQ(moves_of(pipeline), (Texts{"retry", "touched", "one", "two"}));
  pipeline.clusters[0].max_jobs = 2;
  EXPECT_EQ(moves_of(pipeline), (Texts{"retry", "touched"}));
  pipeline.clusters[0].max_nodes = 3;
  EXPECT_EQ(moves_of(pipeline), (Texts{"retry", "one"}));
}

TEST(Order, KeepsFreedNodesForARetryThatDoesNotFitYet) {
  Job retry = ended("retry", JobStatus::queued, Diagnosis{});
  retry.plan.nodes = 4;
  EXPECT_EQ(moves_of(on_slurm({running("a", 6), queued("small", 1), retry})), Texts{});
}

TEST(Hold, NeedsUnrelatedDeathsAtStartUpThatOutnumberTheLiving) {
  struct Case {
    const char* name;
    std::vector<Job> jobs;
    Texts want;
  };
  const Job passed = ended("p", JobStatus::passed);
  const Case cases[] = {
      {"three alike", {died("a"), died("b"), died("c"), passed}, {"held:big"}},
      {"a small job may yet lift it", {died("a"), died("b"), died("c"), queued("small", 1)}, {"small"}},
      {"so may a running one", {died("a"), died("b"), died("c"), running("r", 1)}, {}},
      {"two signatures", {died("a"), died("b"), died("c", "other")}, {"big"}},
      {"variants of one recipe", {died("a"), died("a"), died("a")}, {"big"}},
      {"one had trained", {died("a"), died("b"), died("c", "s", Category::import_error, 5)}, {"big"}},
      {"more nodes may cure it", {died("a"), died("b"), died("c", "s", Category::cuda_oom)}, {"big"}},
      {"as many got going",
       {died("a"), died("b"), died("c"), passed, ended("q", JobStatus::passed), ended("r", JobStatus::passed)},
       {"big"}},
  };
  for (const Case& c : cases) {
    Pipeline pipeline = on_slurm(c.jobs);
    pipeline.jobs.push_back(queued("big", 4));
    EXPECT_EQ(moves_of(pipeline), c.want) << c.name;
  }
}

TEST(Budget, CountsRunningJobsAtTheirLimitsAndEndedOnesAsTheyRan) {
  // One node for an hour is 2 GPU-hours, and the job that ended took 0.2.
  const std::vector jobs = {ended("done", JobStatus::passed), running("r", 1), queued("a", 1), queued("b", 1),
                            queued("big", 3)};
  EXPECT_EQ(moves_of(on_slurm(jobs, {.gpu_hours = 6.1})), (Texts{"a", "over_budget:big"}));
  EXPECT_EQ(moves_of(on_slurm(jobs, {.gpu_hours = 6.3})), (Texts{"a", "b"}));
}

Job in_cover(Job job) {
  job.plan.choice = JobChoice{.is_in_cover = true};
  return job;
}

Job following(const std::string& base, Job job) {
  job.plan.needs = base;
  return job;
}

TEST(Budget, GoesFirstToTheCoverOfAChange) {
  const Job small = queued("small", 1);
  const Job cover = in_cover(queued("cover", 3));
  EXPECT_EQ(moves_of(on_slurm({small, cover}, {.gpu_hours = 7})), Texts{"cover"});
  // There are no nodes for the cover yet, and its 6 GPU-hours are kept for it.
  EXPECT_EQ(moves_of(on_slurm({running("r", 6), small, cover}, {.gpu_hours = 19})), Texts{});
  EXPECT_EQ(moves_of(on_slurm({running("r", 6), small, cover}, {.gpu_hours = 20})), Texts{"small"});
  const Job base = in_cover(queued("base", 1));
  EXPECT_EQ(moves_of(on_slurm({small, base, following("base", cover)}, {.gpu_hours = 9})), Texts{"base"});
}

TEST(Budget, LeavesOutAJobWithTheOneThatItNeeds) {
  Job base = queued("base", 1);
  base.status = JobStatus::skipped;
  base.withheld = Withheld::over_budget;
  EXPECT_EQ(moves_of(on_slurm({base, following("base", queued("next", 1))})), Texts{"over_budget:next"});
}

TEST(Retry, FollowsTheCauseWithinItsBudget) {
  const auto retries = [](const Diagnosis& diagnosis, const Job& job = running("a", 1)) {
    return deserves_retry(on_slurm({}), job, diagnosis);
  };
  EXPECT_TRUE(retries({.category = Category::gpu_hardware}));
  EXPECT_TRUE(retries({.category = Category::storage, .transient = true}));
  EXPECT_FALSE(retries({.category = Category::code_error}));
  EXPECT_FALSE(retries({.category = Category::gpu_hardware}, died("a")));
  for (const Category never : {Category::cuda_error, Category::numerics, Category::cuda_oom, Category::host_oom}) {
    EXPECT_FALSE(retries({.category = never, .transient = true})) << name_of(never);
  }
}

Visit fault(const char* job, Texts named, Category category = Category::gpu_hardware, Time at = Time()) {
  return {"p", "c", job, at, {"n1", "n2", "n3"}, Diagnosis{.category = category, .hosts = std::move(named)}};
}

TEST(Hosts, AreExcludedForFaultsAcrossJobs) {
  struct Case {
    const char* name;
    std::vector<Visit> visits;
    Texts want;
  };
  const Visit pass{"p", "c", "ok", Time(), {"n1", "n2"}};
  const auto fabric = [](const char* job) { return fault(job, {}, Category::network); };
  const Case cases[] = {
      {"three jobs", {fault("a", {"n2"}), fault("b", {"n2"}), fault("c", {"n2"}), pass}, {"n2"}},
      {"one job thrice", {fault("a", {"n2"}), fault("a", {"n2"}), fault("a", {"n2"})}, {}},
      {"a bug is not the host's",
       {fault("a", {"n2"}), fault("b", {"n2"}), fault("c", {"n2"}, Category::code_error)},
       {}},
      {"one is too old",
       {fault("a", {"n2"}, Category::network, Time(-5h)), fault("b", {"n2"}), fault("c", {"n2"})},
       {}},
      {"at most a quarter", {fabric("a"), fabric("b"), fabric("c")}, {"n1", "n2"}},
      {"a pass clears bystanders", {fabric("a"), fabric("b"), pass, fabric("c")}, {"n3"}},
  };
  for (const Case& c : cases) {
    Texts hosts;
    for (const Exclusion& one : exclusions_of("p", on_slurm({}).clusters[0], c.visits, Time(1h)))
      hosts.push_back(one.host);
    EXPECT_EQ(hosts, c.want) << c.name;
  }
}

TEST(Hosts, AreAvoidedOnlyAsFarAsTheJobStillFits) {
  Job job = ended("a", JobStatus::queued, Diagnosis{.category = Category::gpu_hardware, .hosts = {"n1"}});
  const Cluster cluster{.nodes = 4};
  EXPECT_EQ(hosts_to_avoid(cluster, job, {{.host = "n2"}}), (Texts{"n1", "n2"}));
  job.plan.nodes = 3;
  EXPECT_EQ(hosts_to_avoid(cluster, job, {{.host = "n2"}}), Texts{"n1"});
  job.plan.nodes = 4;
  EXPECT_EQ(hosts_to_avoid(cluster, job, {}), Texts{});
  for (const bool is_transient : {true, false}) {
    job = ended("a", JobStatus::queued,
                Diagnosis{.category = Category::environment, .hosts = {"n1"}, .transient = is_transient});
    EXPECT_EQ(hosts_to_avoid(cluster, job, {}), is_transient ? Texts{"n1"} : Texts{});
  }
}

TEST(SuggestTime, SpeaksOnlyOfLimitsThatAreTightOrFarTooLong) {
  const PlannedJob job{queued("a", 1).plan};
  EXPECT_EQ(suggest_time(job, {1min, 4min, 2min}).value().fix, R"(set ci.time to "00:08:00")");
  EXPECT_EQ(suggest_time(job, {1min, 58min, 2min}).value().fix, R"(set ci.time to "01:29:00")");
  EXPECT_FALSE(suggest_time(job, {30min, 30min, 30min}));
  EXPECT_FALSE(suggest_time(job, {1min, 1min}));
}

TEST(Follow, NeverTakesSilenceForAnEnd) {
  struct Case {
    const char* name;
    Attempt attempt;
    ExecutorStatus status;
    bool agents_finished;
    NextAction want;
  };
  const Attempt waiting{.status = AttemptStatus::queued, .engine_job = {.id = 1}, .doubted_since = Time()};
  Attempt started = waiting;
  started.started_at = Time();
  Attempt avoiding = waiting;
  avoiding.placement.avoided_hosts = {"n1"};
  const Case cases[] = {
      {"its nodes are down", waiting, {.presence = Presence::pending, .lacks_nodes = true}, false, NextAction::wait},
      {"and it avoids others",
       avoiding,
       {.presence = Presence::pending, .lacks_nodes = true},
       false,
       NextAction::withdraw},
      {"not yet submitted", {}, {Presence::absent}, false, NextAction::submit},
      {"perhaps submitted", {}, {Presence::unknown}, false, NextAction::wait},
      {"submitted after all",
       {.engine_job = {.refusal = "no"}},
       {.presence = Presence::pending, .job_id = 1},
       false,
       NextAction::wait},
      {"refused", {.engine_job = {.refusal = "no"}}, {Presence::absent}, false, NextAction::withdraw},
      {"can never start", waiting, {.presence = Presence::pending, .is_hopeless = true}, false, NextAction::withdraw},
      {"withdrawn", waiting, {Presence::withdrawn}, false, NextAction::conclude},
      {"withdrawn, but still queued", {}, {.presence = Presence::withdrawn, .reason = "down"}, false, NextAction::wait},
      {"and so for long", waiting, {.presence = Presence::withdrawn, .reason = "down"}, false, NextAction::conclude},
      {"the controller is away", started, {Presence::unknown}, false, NextAction::wait},
      {"but its agents have finished", started, {Presence::unknown}, true, NextAction::kill},
      {"missing for long", started, {Presence::absent}, false, NextAction::kill},
      {"missing just now", {.status = AttemptStatus::queued}, {Presence::absent}, false, NextAction::wait},
      {"forgotten, with all its files", started, {Presence::absent}, true, NextAction::conclude},
      {"it has failed, and its files are late",
       {.started_at = Time()},
       {.presence = Presence::ending, .end_reason = EndReason::failed},
       false,
       NextAction::wait},
      {"and they have come",
       {.started_at = Time()},
       {.presence = Presence::ending, .end_reason = EndReason::failed},
       true,
       NextAction::conclude},
      {"its files may be late",
       {.started_at = Time()},
       {.presence = Presence::ended, .end_reason = EndReason::completed},
       false,
       NextAction::wait},
  };
  for (const Case& c : cases) {
    const Pipeline pipeline = on_slurm({running("a", 1, c.attempt)});
    EXPECT_EQ(follow(pipeline, pipeline.jobs[0], c.status, c.agents_finished, Time(1h)).action, c.want) << c.name;
  }
}

}  // namespace
}  // namespace meshci::policy
