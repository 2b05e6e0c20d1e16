#include <gmock/gmock.h>

#include "common/core/json.h"
#include "scheduler/executors/slurm.h"
#include "tests/scratch.h"

namespace meshci::executors {
namespace {

// An executor with one attempt of two nodes, and a Slurm whose answers a test sets.
class SlurmPoll : public testing::Test {
 protected:
  ExecutorStatus poll() { return executor.poll({allocation}).at(0); }
  void poll(int times) {
    for (int done = 0; done < times; ++done) poll();
  }
  void claim() const { std::filesystem::create_symlink("5 0", allocation.dir.claim()); }

  platform::Captured answer(const std::vector<std::string>& argv) {
    calls[argv[0]].push_back(argv.back());
    if (errors.contains(argv[0])) return {ExitStatus{.code = 1}, "", errors[argv[0]]};
    return {ExitStatus{}, answers[argv[0]], ""};
  }

  Scratch scratch;
  Allocation allocation{.key = "k", .dir = {scratch.path()}, .nodes = 2, .job = "j"};
  std::map<std::string, std::string> answers;
  std::map<std::string, std::string> errors;
  std::map<std::string, std::vector<std::string>> calls;  // The last word of each.
  SlurmExecutor executor{[this](const auto& argv, const Variables& /*variables*/) { return answer(argv); }};
};

TEST_F(SlurmPoll, AQuietQueueIsReadEveryFifteenthTime) {
  answers["squeue"] = "5|PENDING|meshci-j-k|0||Priority";
  poll(60);
  calls.clear();
  poll(150);
  EXPECT_EQ(calls["squeue"].size(), 10U);
}

TEST_F(SlurmPoll, NewsInTheFilesOrADoubtHasItReadAtOnce) {
  answers["squeue"] = "5|PENDING|meshci-j-k|0||Priority";
  poll(50);
  answers["squeue"] = "5|RUNNING|meshci-j-k|0|n[1-2]|None";
  claim();
  EXPECT_EQ(poll().presence, Presence::running);
  poll(50);
  answers["squeue"] = "5|COMPLETING|meshci-j-k|0|n[1-2]|None";
  scratch.write("slurm.out", "the agents have ended with status 0\n");
  EXPECT_EQ(poll().presence, Presence::ending);
  poll(50);
  answers["squeue"] = "5|COMPLETED|meshci-j-k|0|n[1-2]|None";
  allocation.is_in_doubt = true;
  EXPECT_EQ(poll().presence, Presence::ended);
}

TEST_F(SlurmPoll, AFullQueueIsAskedLessAndLessOften) {
  errors["sbatch"] = "sbatch: error: QOSMaxSubmitJobPerUserLimit";
  for (int round = 0; round < 200; ++round) {
    poll();
    EXPECT_EQ(executor.submit(allocation, {}).refusal, "");
  }
  EXPECT_THAT(calls["sbatch"].size(), testing::AllOf(testing::Gt(10U), testing::Lt(25U)));
}

TEST_F(SlurmPoll, ACancelIsALaunchFailureIfANodeThatNeverBeganIsThenDrained) {
  answers["squeue"] = "5|CANCELLED|meshci-j-k|0|n[1-2]|None";
  EXPECT_EQ(poll().presence, Presence::ending);
  answers["sinfo"] = "n1|ci|idle|h100|none\nn2|ci|drained|h100|Prolog error\n";
  const ExecutorStatus status = poll();
  EXPECT_EQ(std::pair(status.presence, status.end_reason), std::pair(Presence::ended, EndReason::node_failure));
  EXPECT_EQ(status.faulty_hosts, (std::vector<FaultyHost>{{"n2", "Prolog error"}}));
}

TEST_F(SlurmPoll, ACancelStandsIfTheDrainedNodeHadBegun) {
  answers["squeue"] = "5|CANCELLED|meshci-j-k|0|n[1-2]|None";
  answers["sinfo"] = "n1|ci|drained|h100|maintenance\nn2|ci|idle|h100|none\n";
  claim();
  scratch.write("node-0.json", encode(NodeCard{"n1", "n1"}));
  poll();
  const ExecutorStatus status = poll();
  EXPECT_EQ(std::pair(status.presence, status.end_reason), std::pair(Presence::ended, EndReason::cancelled));
}

TEST_F(SlurmPoll, AFailedSetUpLineIsNoFaultOfANodeThatIsDraining) {
  answers["squeue"] = "5|FAILED|meshci-j-k|0|n[1-2]|NonZeroExitCode";
  answers["sinfo"] = "n[1-2]|ci|draining|h100|maintenance\n";
  claim();
  scratch.write("slurm.out", "a set-up line failed: source env.sh\n");
  EXPECT_EQ(poll().end_reason, EndReason::failed);
}

TEST_F(SlurmPoll, TheOutputTellsOfAPrologAfterSlurmHasForgotten) {
  claim();
  scratch.write("slurm.out",
                "slurmstepd-n1: error: Prolog failure on node n2\n"
                "slurmstepd-n1: error: *** JOB 5 ON n1 CANCELLED AT 2026-01-01T02:00:00 ***\n");
  const ExecutorStatus status = poll();
  EXPECT_EQ(status.end_reason, EndReason::node_failure);
  EXPECT_EQ(status.faulty_hosts.at(0).host, "n2");
}

TEST_F(SlurmPoll, AFailedJobHasNotEndedWhileItsFilesMayBeLate) {
  answers["squeue"] = "5|FAILED|meshci-j-k|256|n[1-2]|NonZeroExitCode";
  claim();
  const auto presence_after = [&](const std::string& output) {
    scratch.write("slurm.out", output);
    return poll().presence;
  };
  EXPECT_EQ(presence_after("the agents have ended with status 1\n"), Presence::ended) << "no agent began";
  scratch.write("node-0.json", encode(NodeCard{"n1", "n1"}));
  scratch.write("node-1.json", encode(NodeCard{"n2", "n2"}));
  EXPECT_EQ(presence_after(""), Presence::ending);
  EXPECT_EQ(presence_after("the agents have ended with status 1\n"), Presence::ending);
  allocation.is_in_doubt = true;
  EXPECT_EQ(presence_after("the agents have ended with status 137\n"), Presence::ended) << "an agent was killed";
}

TEST_F(SlurmPoll, AJobThatAnotherClusterRunsIsJudgedByItsFiles) {
  answers["squeue"] = "5|REVOKED|meshci-j-k|0||None";
  claim();
  const ExecutorStatus status = poll();
  EXPECT_EQ(std::pair(status.presence, status.end_reason), std::pair(Presence::running, EndReason::unknown));
}

TEST_F(SlurmPoll, AJobLacksNodesWhateverReasonSlurmGives) {
  answers["squeue"] = "5|PENDING|meshci-j-k|0||Resources|N/A|ci|n1|(null)";
  answers["sinfo"] = "n[1-3]|ci*|allocated|h100|none\n";
  allocation.avoids_hosts = true;
  EXPECT_FALSE(poll().lacks_nodes);
  answers["sinfo"] = "n[1-2]|ci*|allocated|h100|none\nn3|ci*|draining|h100|bad GPU\n";
  EXPECT_TRUE(poll().lacks_nodes);
}

TEST_F(SlurmPoll, AWithdrawnAttemptSaysWhileItsJobMayStillBeQueued) {
  answers["squeue"] = "5|PENDING|meshci-j-k|0||Priority";
  errors["scancel"] = "scancel: error: Socket timed out";
  executor.withdraw(allocation);
  EXPECT_EQ(poll().reason, "scancel failed: Socket timed out");
  errors.clear();
  const ExecutorStatus status = poll();
  EXPECT_EQ(std::pair(status.presence, status.reason), std::pair(Presence::withdrawn, std::string()));
  EXPECT_EQ(calls["scancel"].back(), "5");
}

TEST_F(SlurmPoll, OnlyTheLiveJobsOfAttemptsThatHaveEndedAreLeftovers) {
  answers["squeue"] =
      "5|PENDING|meshci-j-k|0||Priority\n6|PENDING|meshci-j-ended|0||Priority\n7|PENDING|meshci-j-foreign|0||Priority\n"
      "8|CANCELLED|meshci-j-ended|0||None\n9|PENDING|mine-ended|0||Priority\n";
  poll();
  executor.cancel_leftovers([](const std::string& key) { return key != "foreign"; });
  EXPECT_THAT(calls["scancel"], testing::ElementsAre("6"));
}

}  // namespace
}  // namespace meshci::executors
