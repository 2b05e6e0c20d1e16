#include "scheduler/executors/slurm.h"

#include <gmock/gmock.h>

#include "common/core/json.h"
#include "scheduler/executors/batch_job.h"
#include "scheduler/executors/slurm_text.h"
#include "tests/scratch.h"

namespace meshci::executors {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using Texts = std::vector<std::string>;

TEST(SlurmText, ExpandsHostLists) {
  EXPECT_EQ(expand_hosts(""), Texts{});
  EXPECT_EQ(expand_hosts("a[08-10,7],login"), (Texts{"a08", "a09", "a10", "a7", "login"}));
  EXPECT_EQ(expand_hosts("r[1-2]n[1,3]-ib"), (Texts{"r1n1-ib", "r1n3-ib", "r2n1-ib", "r2n3-ib"}));
  EXPECT_EQ(std::ssize(expand_hosts("a[0-999999][0-999999]")), kMaxNodes);
}

TEST(SlurmText, ReadsRowsAmongNoise) {
  const auto rows = parse_rows(
      "CLUSTER: big\n7_[1-3]|PENDING|array|0||Priority\n8|FAILED|a|253|n1|NonZeroExitCode\n9|FAILED|b|0:125|n1|x\n"
      "10|CANCELLED by 1000|c\n11|PENDING|d|0||ReqNodeNotAvail, UnavailableNodes:n[1-2]");
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_EQ(rows[0].state, "OUT_OF_MEMORY");
  EXPECT_EQ(rows[1].state, "OUT_OF_MEMORY");
  EXPECT_EQ(rows[2].state, "CANCELLED");
  EXPECT_EQ(rows[3].reason, "ReqNodeNotAvail, UnavailableNodes:n[1-2]");
  EXPECT_EQ(parse_job_id("quota: 93% used\n4211;big\n"), 4211);
  EXPECT_EQ(presence_in("A_STATE_OF_2030"), Presence::running);
}

TEST(SlurmText, TellsWaitsThatEndFromThoseThatNeverDo) {
  for (const char* reason :
       {"PartitionTimeLimit", "QOSMaxWallDurationPerJobLimit", "AssocMaxGRESPerNode", "QOSMinGRES"}) {
    EXPECT_TRUE(is_hopeless(reason, false)) << reason;
  }
  for (const char* reason :
       {"", "Priority", "Resources", "QOSMaxJobsPerUserLimit", "AssocGrpGRES", "JobHeldAdmin", "PartitionDown"}) {
    EXPECT_FALSE(is_hopeless(reason, false)) << reason;
  }
  EXPECT_FALSE(is_hopeless("PartitionTimeLimit", true));
  EXPECT_TRUE(
      is_temporary_error("sbatch: error: QOSMaxSubmitJobPerUserLimit\nsbatch: error: Batch job submission failed"));
  EXPECT_TRUE(
      is_temporary_error("sbatch: error: Batch job submission failed: Rate limit exceeded, please retry later"));
  EXPECT_FALSE(is_temporary_error("sbatch: error: Batch job submission failed: Invalid partition name specified"));
}

TEST(SlurmExecutor, PutsEachStateInNeutralWords) {
  struct Case {
    const char* state;
    const char* reason;
    Presence presence;
    EndReason end_reason;
    bool lacks_nodes;
  };
  const Case cases[] = {
      {"PENDING", "Priority", Presence::pending, EndReason::unknown, false},
      {"PENDING", "ReqNodeNotAvail, UnavailableNodes:n1", Presence::pending, EndReason::unknown, true},
      {"REQUEUED", "None", Presence::pending, EndReason::unknown, false},
      {"COMPLETING", "None", Presence::ending, EndReason::unknown, false},
      {"COMPLETED", "None", Presence::ended, EndReason::completed, false},
      {"FAILED", "None", Presence::ended, EndReason::failed, false},
      {"CANCELLED", "None", Presence::ended, EndReason::cancelled, false},
      {"PREEMPTED", "None", Presence::ended, EndReason::preempted, false},
      {"TIMEOUT", "None", Presence::ended, EndReason::time_limit, false},
      {"DEADLINE", "None", Presence::ended, EndReason::deadline, false},
      {"OUT_OF_MEMORY", "None", Presence::ended, EndReason::out_of_memory, false},
      {"REVOKED", "None", Presence::ending, EndReason::node_failure, false},
      {"PENDING", "launch failed requeued held", Presence::ended, EndReason::node_failure, false},
      {"BOOT_FAIL", "None", Presence::ended, EndReason::node_failure, false},
  };
  const Scratch scratch;
  for (const Case& c : cases) {
    SCOPED_TRACE(c.state);
    SlurmExecutor executor([&](const Texts& /*argv*/, const Variables& /*variables*/) {
      return platform::Captured{ExitStatus{}, std::string("5|") + c.state + "|meshci-j-k|0||" + c.reason, ""};
    });
    const ExecutorStatus status = executor.poll({{.key = "k", .dir = {scratch.path()}, .job = "j", .job_id = 5}}).at(0);
    EXPECT_EQ(std::tuple(status.presence, status.end_reason, status.lacks_nodes),
              std::tuple(c.presence, c.end_reason, c.lacks_nodes));
    EXPECT_EQ(executor.ending_of(status.state).reason, c.end_reason);
  }
}

TEST(Executors, EachEngineHasOne) { EXPECT_EQ(make_executors().size(), kEngines.size()); }

TEST(SlurmText, ReadsAJobsEndFromItsOutput) {
  const std::string started = std::string(kAgentsStart) + "4 on n[1-4]\n";
  const std::string failed = std::string(kAgentsEnded) + "1\n";
  const std::pair<std::string, const char*> cases[] = {
      {started, ""},
      {started + std::string(kAgentsEnded) + "0\n", "COMPLETED"},
      {started + "slurmstepd-n1: error: *** STEP 4.0 ON n1 CANCELLED AT 2026 ***\n" + failed, "FAILED"},
      {started + "slurmstepd-n1: error: *** JOB 4 ON n1 CANCELLED AT 2026 ***\n" + failed, "CANCELLED"},
      {started + "[2026-01-01T02:00:00] error: *** STEP 4.0 ON n1 CANCELLED AT 2026 DUE TO PREEMPTION ***\n",
       "PREEMPTED"},
      {started + "error: Detected 1 oom_kill event in StepId=4.0.\n" + failed, "OUT_OF_MEMORY"},
  };
  for (const auto& [text, want] : cases) EXPECT_EQ(parse_batch_output(text).state, want) << text;
  EXPECT_EQ(parse_batch_output("srun: error: n2: task 1: Exited with exit code 1\n" + started +
                               "srun: error: n[1,3-4]: tasks 0,2-3: Killed\n")
                .ended_nodes,
            (std::set{0, 2, 3}));
}

Order order_on(RemoteSettings slurm, int gpus_per_node = 8) {
  return {.cluster = {.gpus_per_node = 8, .remote = std::move(slurm)},
          .gpus_per_node = gpus_per_node,
          .time_limit = 61s,
          .avoided_hosts = {"n7"},
          .workspace = "/w",
          .programs = "/w/bin"};
}

TEST(BatchJob, AsksForWhatTheClusterSays) {
  const RemoteSettings slurm{.account = "a",
                             .qos = "q",
                             .gpu_request = GpuRequest::gres,
                             .gpu_type = "h100",
                             .cpus_per_gpu = 4,
                             .sbatch_args = {"--exclude=n[1-2]", "--mem=0"}};
  EXPECT_EQ(resource_options(2, order_on(slurm)),
            (Texts{"--nodes=2", "--ntasks-per-node=1", "--time=7", "--account=a", "--qos=q", "--gres=gpu:h100:8",
                   "--exclusive", "--mem=0", "--exclude=n7,n[1-2]"}));
  EXPECT_THAT(resource_options(1, order_on(slurm, 2)), Contains("--cpus-per-task=8"));
  EXPECT_THAT(resource_options(1, order_on({.gpu_request = GpuRequest::none})), Not(Contains(HasSubstr("gpu"))));
  EXPECT_THAT(sbatch_command({.key = "k", .dir = {"/100%j"}, .job = "a,b|c"}, order_on({})),
              IsSupersetOf({"--job-name=meshci-a_b_c-k", "--no-requeue", "--output=/100%%j/slurm.out"}));
}

TEST(BatchJob, AsksForWholeSegments) {
  struct Case {
    const char* name;
    int nodes;
    std::optional<int> of_cluster;
    std::optional<int> of_job;
    Texts want;
  };
  const Case cases[] = {
      {"neither has one", 4, {}, {}, {}},
      {"one node needs none", 1, 18, {}, {}},
      {"it fits a rack", 16, 18, {}, {"--segment=16"}},
      {"two racks", 32, 18, {}, {"--segment=16"}},
      {"three racks", 48, 18, {}, {"--segment=16"}},
      {"the recipe's own", 32, 18, 4, {"--segment=4"}},
      {"a job that follows on fewer nodes", 2, {}, 4, {"--segment=2"}},
  };
  for (const Case& c : cases) {
    Order order = order_on({.segment = c.of_cluster});
    order.segment = c.of_job;
    Texts options = resource_options(c.nodes, order);
    std::erase_if(options, [](const std::string& word) { return !word.starts_with("--segment"); });
    EXPECT_EQ(options, c.want) << c.name;
  }
}

TEST(SlurmText, FindsTheSitesDefaultCpus) {
  const char* const listing =
      "PartitionName=gpu-long AllowGroups=ALL Default=NO QoS=N/A JobDefaults=(null) DefMemPerNode=UNLIMITED\n"
      "PartitionName=gpu AllowGroups=ALL Default=YES QoS=N/A JobDefaults=DefCpuPerGPU=12 DefMemPerNode=UNLIMITED\n";
  EXPECT_TRUE(has_default_cpus("", "", listing));
  EXPECT_TRUE(has_default_cpus("gpu", "", listing));
  EXPECT_FALSE(has_default_cpus("gpu,gpu-long", "JobDefaults = (null)", listing));
  EXPECT_TRUE(has_default_cpus("gpu-long", "JobDefaults = DefCpuPerGPU=4", listing));
}

TEST(SlurmText, CountsTheNodesThatAJobCouldHave) {
  const auto groups = parse_node_groups(
      "n[1-3]|a*|allocated|h100,ib|none\nn4|a*|draining|h100,ib|NHC: ib0|down\nn5|a*|idle*|h100|Not responding\n"
      "n[6-7]|a*|idle|gb200|none\nn[1-2]|b|mixed|h100,ib|none\n");
  const std::pair<const char*, int> cases[] = {
      {"a||(null)", 5},   {"a|n[1,4]|(null)", 4}, {"a|n1|h100&ib", 2},     {"a|n1|h100|gb200", 4},
      {"b,a|n1|h100", 2}, {"a||[h100|gb200]", 5}, {"hidden||", kMaxNodes},
  };
  for (const auto& [request, want] : cases) {
    EXPECT_EQ(nodes_open_to(parse_rows(std::string("1|PENDING|j|0||Priority|N/A|") + request).at(0), groups), want)
        << request;
  }
  EXPECT_EQ(out_of_service({"n3", "n4"}, groups), (std::vector<FaultyHost>{{"n4", "NHC: ib0|down"}}));
}

TEST(BatchJob, PutsTheAgentInsideTheContainer) {
  Container container{.image = "nvcr.io#nvidia/pytorch:25.01", .mounts = {"/data", "/a:/b:ro"}};
  const Allocation allocation{.dir = {"/w/k"}};
  EXPECT_THAT(
      batch_script(allocation, order_on({.container = container})),
      HasSubstr(
          "'--container-image=nvcr.io#nvidia/pytorch:25.01' --container-mounts=/w:/w,/data:/data,/a:/b:ro /bin/sh"));
  container.runtime = ContainerRuntime::apptainer;
  container.image = "/i.sif";
  Order order = order_on({.container = container});
  EXPECT_THAT(batch_script(allocation, order),
              HasSubstr("apptainer exec --bind /w:/w,/data:/data,/a:/b:ro --nv /i.sif /w/bin/ci-agent exec /w/k\n"));
  order.workspace = "/w,x";
  EXPECT_THROW(batch_script(allocation, order), EnvironmentError);
}

TEST(SlurmExecutor, TakesEachAgentsOwnWordForItsHost) {
  const Scratch scratch;
  const Allocation allocation{.key = "k", .dir = {scratch.path()}, .nodes = 3, .job = "j"};
  std::filesystem::create_symlink("5 0", allocation.dir.claim());
  scratch.write("node-0.json", encode(NodeCard{"n3", "n3", "570.1"}));
  scratch.write("node-2.json", encode(NodeCard{"n1", "n1", "550.2"}));
  SlurmExecutor executor([](const Texts& /*argv*/, const Variables& /*variables*/) {
    return platform::Captured{ExitStatus{}, "5|RUNNING|meshci-j-k|0|n[1-3]|None\n", ""};
  });
  const ExecutorStatus status = executor.poll({allocation}).at(0);
  EXPECT_EQ(status.hosts, (Texts{"n3", "n2", "n1"}));
  EXPECT_EQ(status.driver_version, "550.2, 570.1");
}

TEST(SlurmExecutor, ALimitOfOneClusterHoldsUpNoOther) {
  const Scratch scratch;
  const Allocation allocation{.key = "k", .dir = {scratch.path()}, .nodes = 1, .job = "j"};
  int calls = 0;
  SlurmExecutor executor([&](const Texts& /*argv*/, const Variables& /*variables*/) {
    return ++calls == 1 ? platform::Captured{ExitStatus{.code = 1}, "", "sbatch: error: QOSMaxSubmitJobPerUserLimit\n"}
                        : platform::Captured{ExitStatus{}, "7\n", ""};
  });
  Order order = order_on({});
  EXPECT_EQ(executor.submit(allocation, order).refusal, "");
  EXPECT_THAT(executor.submit(allocation, order).complaint, HasSubstr("SubmitJob"));
  order.cluster.name = "other";
  EXPECT_EQ(executor.submit(allocation, order).job_id, 7);
}

TEST(SlurmExecutor, WithdrawingCancelsOnlyAJobThatHasNotBegun) {
  const Scratch begun;
  const Scratch waiting;
  std::filesystem::create_symlink("5 0", AttemptDir{begun.path()}.claim());
  Texts cancelled;
  SlurmExecutor executor([&](const Texts& argv, const Variables& /*variables*/) {
    cancelled.push_back(argv.front() + " " + argv.back());
    return platform::Captured{ExitStatus{}};
  });
  executor.withdraw({.key = "begun", .dir = {begun.path()}, .job = "j"});
  executor.withdraw({.key = "waiting", .dir = {waiting.path()}, .job = "j"});
  EXPECT_EQ(cancelled, Texts{"scancel --name=meshci-j-waiting"});
}

TEST(Capture, EndsACommandThatGivesNoAnswer) {
  EXPECT_EQ(platform::capture({.argv = {"sleep", "1000"}}, 0s).errors, "sleep gave no answer in 0s");
  const auto done = platform::capture({.argv = {"sh", "-c", "echo a; echo b >&2; exit 3"}}, 100s);
  EXPECT_EQ(std::tuple(done.status->code, done.output, done.errors), std::tuple(3, "a\n", "b\n"));
}

}  // namespace
}  // namespace meshci::executors
