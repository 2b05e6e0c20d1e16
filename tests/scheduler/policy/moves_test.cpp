#include "scheduler/policy/moves.h"

#include <gtest/gtest.h>

#include "scheduler/policy/follow.h"

namespace meshci::policy {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

Job job_of(int nodes, JobStatus status = JobStatus::queued, bool allow_failure = false) {
  return {
      .plan = {.cluster = "c", .nodes = nodes, .gpus_per_node = 2, .time_limit = 60s, .allow_failure = allow_failure},
      .status = status};
}

Job running_on(Placement placement) {
  Job job = job_of(static_cast<int>(placement.hosts.size()), JobStatus::running);
  job.attempts = {{.placement = std::move(placement), .started_at = Time()}};
  return job;
}

Pipeline pipeline_of(std::vector<Job> jobs, const char* project = "p") {
  return {{.project = project, .clusters = {{.name = "c", .nodes = 4, .gpus_per_node = 2}}}, std::move(jobs)};
}

std::vector<Placement> started(const std::vector<Pipeline>& pipelines, const Texts& gpus = {}) {
  std::vector<Placement> placements;
  for (const Move& move : next_moves(pipelines, gpus, Time())) {
    if (const auto* start = std::get_if<StartAttempt>(&move)) placements.push_back(start->placement);
  }
  return placements;
}

TEST(Moves, FillFreeNodesPastAJobThatDoesNotFit) {
  Job first = job_of(4);
  first.plan.touched = true;
  const auto placements = started({pipeline_of({running_on({{"node02"}}), first, job_of(2), job_of(2), job_of(1)})});
  ASSERT_EQ(placements.size(), 2U);
  EXPECT_EQ(placements[0].hosts, Texts{"node01"});
  EXPECT_EQ(placements[1].hosts, (Texts{"node03", "node04"}));
}

TEST(Moves, PipelinesOfOneProjectShareItsNodes) {
  EXPECT_EQ(started({pipeline_of({job_of(3)}), pipeline_of({job_of(3)})}).size(), 1U);
  EXPECT_EQ(started({pipeline_of({job_of(3)}), pipeline_of({job_of(3)}, "other")}).size(), 2U);
}

TEST(Moves, EachRankGetsItsOwnGpuWhileTheyLast) {
  const auto placements =
      started({pipeline_of({job_of(2)}), pipeline_of({job_of(1), job_of(1)})}, {"0", "1", "2", "3", "4", "5"});
  EXPECT_EQ(placements.at(0).gpus, (std::vector<Texts>{{"0", "1"}, {"2", "3"}}));
  EXPECT_EQ(placements.at(1).gpus, (std::vector<Texts>{{"4", "5"}}));
  EXPECT_EQ(placements.at(1).gpu_use, GpuUse::own);
  EXPECT_EQ(placements.at(2).gpu_use, GpuUse::shared);
}

TEST(Moves, AJobWhoseGpuALaterOneTookIsSharingToo) {
  const std::vector pipelines = {pipeline_of(
      {running_on({{"node01"}, {{"0", "1"}}, GpuUse::own}), running_on({{"node02"}, {{"2", "0"}}, GpuUse::shared})})};
  const auto moves = next_moves(pipelines, {"0", "1", "2"}, Time());
  ASSERT_EQ(moves.size(), 1U);
  EXPECT_EQ(std::get<NoteSharedGpus>(moves[0]).attempt, pipelines[0].jobs[0].last_attempt());
}

TEST(Moves, AnAbandonedPipelineKeepsItsNodesAndGetsNoMore) {
  std::vector pipelines = {pipeline_of({running_on({{"node01"}}), job_of(1)}), pipeline_of({job_of(3)})};
  pipelines[0].abandoned = true;
  const auto placements = started(pipelines);
  ASSERT_EQ(placements.size(), 1U);
  EXPECT_EQ(placements[0].hosts, (Texts{"node02", "node03", "node04"}));
}

TEST(Moves, ACancelUsesForceOnlyOnceTheAgentsAreOverdue) {
  std::vector pipelines = {pipeline_of({running_on({{"node01"}}), job_of(1)})};
  pipelines[0].cancel_requested_at = Time();
  const auto moves = next_moves(pipelines, {}, Time(kAgentPatience));
  ASSERT_EQ(moves.size(), 1U);
  EXPECT_TRUE(std::holds_alternative<CancelJob>(moves[0]));
  EXPECT_EQ(std::get<KillAttempt>(next_moves(pipelines, {}, Time(kAgentPatience + 1s)).at(0)).reason,
            StopReason::cancelled);
}

TEST(Moves, APipelineFailsOnlyByJobsThatMayNot) {
  const auto status_with = [](Job job) {
    const std::vector pipelines = {pipeline_of({job_of(1, JobStatus::passed), std::move(job)})};
    return std::get<EndPipeline>(next_moves(pipelines, {}, Time()).at(0)).status;
  };
  EXPECT_EQ(status_with(job_of(1, JobStatus::failed)), PipelineStatus::failed);
  EXPECT_EQ(status_with(job_of(1, JobStatus::blocked)), PipelineStatus::failed);
  EXPECT_EQ(status_with(job_of(1, JobStatus::failed, true)), PipelineStatus::passed);
  EXPECT_EQ(status_with(job_of(1, JobStatus::skipped)), PipelineStatus::passed);
  EXPECT_EQ(status_with(job_of(1, JobStatus::cancelled)), PipelineStatus::cancelled);
}

TEST(Outcome, FollowsTheFirstTrouble) {
  struct Case {
    const char* name;
    std::vector<Fact> facts;
    AttemptStatus want;
  };
  const ProcessExited good{0, {}};
  const ProcessExited bad{0, {.code = 1}};
  const Case cases[] = {
      {"all well", {good, NodeFinished{}}, AttemptStatus::passed},
      {"a rank fails", {bad, NodeFinished{}}, AttemptStatus::failed},
      {"exits 0 when stopped at the limit",
       {Stopping{StopReason::time_limit}, good, NodeFinished{}},
       AttemptStatus::failed},
      {"fails because of a cancel", {Stopping{StopReason::cancelled}, bad, NodeFinished{}}, AttemptStatus::cancelled},
      {"had failed before the cancel", {bad, Stopping{StopReason::cancelled}, NodeFinished{}}, AttemptStatus::failed},
      {"the agent never finished", {good}, AttemptStatus::lost},
  };
  for (const Case& c : cases) {
    std::vector<Event> events;
    events.reserve(c.facts.size());
    for (const Fact& fact : c.facts) events.push_back({.time = Time(1s * std::ssize(events)), .fact = fact});
    EXPECT_EQ(outcome_of(events, 1, {}, std::nullopt), c.want) << c.name;
  }
}

}  // namespace
}  // namespace meshci::policy
