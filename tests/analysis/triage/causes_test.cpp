// Failures of inference engines, test harnesses and CI systems, and the forms in which exceptions come.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/triage/expected_logs.h"
#include "tests/analysis/triage/sample_logs.h"

namespace meshci::triage {
namespace {

using testing::HasSubstr;
using enum Category;

const std::string kAtLimit = "error: *** JOB 7 ON n0 CANCELLED AT 2026-01-01T03:00:00 DUE TO TIME LIMIT ***\n";
const std::string kCausedThis = "\nThe above exception was the direct cause of the following exception:\n\n";
const std::string kWhileHandling = "\nDuring handling of the above exception, another exception occurred:\n\n";
const std::string kEngineCore = "(EngineCore_DP0 pid=50) ERROR 05-02 10:00:00 [core.py:9] ";
const std::string kNoBlock =
    "(EngineCore_DP0 pid=50) INFO 05-02 10:00:00 [shm_broadcast.py:4] No available shared memory broadcast block found "
    "in 60 seconds.\n";
const std::string kNoRoom =
    "(autoscaler +9s) Error: No available node types can fulfill resource request {'GPU': 4}.\n";
const std::string kTrap = "RuntimeError: CUDA error: unspecified launch failure";
const std::string kDeepEp = "DeepEP timeout for combine receivers, rank 1, responsible_channel = 0, expect = 4\n";
const std::string kNoMemory = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.00 GiB. ";

std::string in_library(const std::string& file, const std::string& function, const std::string& exception) {
  return "Traceback (most recent call last):\n  File \"/env/site-packages/" + file + "\", line 3, in " + function +
         "\n    call()\n" + exception + "\n";
}

std::string asserted(const std::string& source, const std::string& exception = "AssertionError") {
  return uncaught(exception, "  File \"/work/setup.py\", line 4, in check\n    " + source + "\n");
}

std::string thrown(const std::string& what) {
  return "terminate called after throwing an instance of 'std::runtime_error'\n  what():  " + what +
         "\nstack one\nstack two\nAborted (core dumped)\n";
}

TEST(Causes, OfInferenceEngines) {
  const std::string died = "Worker proc VllmWorker-3 died unexpectedly, shutting down executor.\n";
  const std::string cancelled_read = in_library("vllm/shm_broadcast.py", "acquire_read", "RuntimeError: cancelled");
  expect_all({
      {"a worker dies without a word", behind(kEngineCore, died + cancelled_read), unknown, {3}},
      {"in a later replica", behind("(EngineCore_DP1 pid=51) ", died + cancelled_read), unknown, {}},
      {"its signal is given",
       "Worker proc VllmWorker-1 died unexpectedly (exit code: -11), shutting down\n",
       crash,
       {1}},
      {"it says why",
       behind("(Worker_TP3 pid=63) ", caught(kNoMemory)) + behind(kEngineCore, died + cancelled_read),
       cuda_oom,
       {3}},
      {"SGLang's watchdog",
       "[2026-05-02 10:00:00 TP1] Watchdog timeout (self.watchdog_timeout=300)\n",
       watchdog_timeout,
       {}},
      {"SGLang's port", uncaught("ValueError: rpc_port at 4001 is not available in 30 seconds."), network, {}},
      {"NVSHMEM", "init.cu:9: non-zero status: 7 building transport map failed \n", network, {}},
      {"NVSHMEM falls back", "transport.cpp:nvshmemi_transport_init:275: init failed for transport: IBGDA\n", none, {}},
      {"DeepEP traps", kDeepEp + on_rank(2, uncaught(kTrap)), watchdog_timeout, {}},
      {"its line is flushed late", on_rank(2, uncaught(kTrap)) + kDeepEp, watchdog_timeout, {}},
      {"it waited for a rank that failed", kDeepEp + on_rank(2, uncaught(kNoMemory)), cuda_oom, {2}},
      {"srun's task is the engine, and no rank",
       uncaught("Exception: WorkerProc initialization failed") + "srun: error: n0: task 0: Exited with exit code 1\n",
       unknown,
       {}},
      {"an Ascend kernel", uncaught("RuntimeError: ACL stream synchronize failed, error code:507015"), cuda_error, {}},
      {"an Ascend wait",
       uncaught("RuntimeError: ACL stream synchronize failed, error code:507048"),
       watchdog_timeout,
       {}},
  });
}

TEST(Causes, AWaitCountsOnlyIfItNeverEnds) {
  expect_all({
      {"the log ends in it", kNoBlock + kNoBlock, watchdog_timeout, {}},
      {"the limit ends it", kNoRoom + kNoRoom + kAtLimit, environment, {}},
      {"a person ends it", kNoRoom + uncaught("KeyboardInterrupt"), environment, {}},
      {"the job then trains", kNoRoom + steps(1, 2), none, {}},
      {"and reaches its limit", kNoRoom + steps(1, 2) + kAtLimit, time_limit, {}},
      {"an error follows", kNoBlock + uncaught(kNoMemory), cuda_oom, {}},
      {"an error came first", caught("KeyError: 'x'") + kNoBlock + kAtLimit, code_error, {}},
  });
}

TEST(Causes, OfHarnessesAndCiSystems) {
  const std::string github = "2026-05-02T10:00:00.1234567Z ##[error]";
  const std::string stopped = github + "The operation was canceled.\n";
  expect_all({
      {"pytest-timeout", "E       Failed: Timeout >60.0s\n1 failed in 61.2s\n", watchdog_timeout, {}},
      {"PyTorch's harness",
       caught("RuntimeError: Process 0 terminated or timed out after 500.1 seconds"),
       watchdog_timeout,
       {}},
      {"a test that fails", "FAILED a.py::test_b - KeyError: 'x'\n1 failed in 2s\n", code_error, {}},
      {"a lost runner", github + "The runner has received a shutdown signal.\n" + stopped, node_failure, {}},
      {"a step's limit", github + "The action 'test' has timed out after 5 minutes.\n", time_limit, {}},
      {"a run that is cancelled", stopped, cancelled, {}},
      {"an error before it", uncaught("KeyError: 'x'") + stopped, code_error, {}},
      {"only an exit code", github + "Process completed with exit code 2.\n", unknown, {}},
      {"GitLab's limit", "ERROR: Job failed: execution took longer than 30m0s seconds\n", time_limit, {}},
      {"a pod that never starts",
       "ERROR: Job failed (system failure): prepare environment: timed out waiting for pod to start\n",
       environment,
       {}},
      {"a pod that starts late",
       "Waiting for pod ci/runner-1 to be running, status is Pending\nJob succeeded\n",
       none,
       {}},
  });
}

TEST(Causes, InExceptionsOfAnyForm) {
  const std::string lost_peer = "RuntimeError: Connection closed by peer [10.0.0.1]:4000";
  const std::string no_answer = "TimeoutError: RPC call to sample_tokens timed out.";
  expect_all({
      {"a C++ exception", thrown("Assertion failed: MPI size 1 != TP size 2 * PP size 1"), parallelism_config, {}},
      {"its later lines", thrown("NCCL error: unhandled cuda error\nCuda failure 'out of memory'"), cuda_oom, {}},
      {"one that no rule knows", thrown("map::at"), crash, {}},
      {"a bare inner one", caught("TimeoutError") + kWhileHandling + caught(no_answer), watchdog_timeout, {}},
      {"a translated one", caught("OSError: gone") + kCausedThis + uncaught(lost_peer), network, {}},
      {"a failure while cleaning up", caught("AssertionError") + kWhileHandling + uncaught(lost_peer), code_error, {}},
      {"a message on the next line", uncaught("ValueError:\nUnknown optimizer lion"), config_error, {}},
      {"with its colon", uncaught("FileNotFoundError\n: [Errno 2] No such file: 'a/last.ckpt'"), checkpoint, {}},
      {"with no traceback", "RuntimeError:\nNo CUDA GPUs are available\n", environment, {}},
      {"deep inside a resume",
       uncaught("IndexError: list index out of range",
                "  File \"/a/engine.py\", line 1, in load_checkpoint\n  File \"/a/zero.py\", line 1, in merge\n"),
       checkpoint,
       {}},
      {"an assertion's condition", asserted("assert batch_size % world_size == 0"), parallelism_config, {}},
      {"an assertion's words",
       asserted("assert ok", "AssertionError: batch size is not a multiple"),
       parallelism_config,
       {}},
      {"any other assertion", asserted("assert len(rows) % 2 == 0"), code_error, {}},
      {"errno 107 of a mount",
       uncaught("OSError: [Errno 107] Transport endpoint is not connected: '/d/a'"),
       storage,
       {}},
      {"errno 107 of a socket",
       in_library("asyncio/trsock.py", "shutdown", "OSError: [Errno 107] Transport endpoint is not connected"),
       network,
       {}},
      {"Python's resource tracker",
       steps(1, 2) + in_library("multiprocessing/resource_tracker.py", "main", "KeyError: '/psm_1'"),
       none,
       {}},
      {"an interrupt that is only logged", steps(1, 2) + "INFO - Interrupted by user\n", cancelled, {}},
      {"an offer to interrupt", "Serving on port 80 (Press CTRL+C to quit)\n", none, {}},
      {"a loss of the job's own",
       behind("update: ", "vf_loss=0.2\nvf_loss=nan\nvf_loss=nan\nvf_loss=nan"),
       numerics,
       {}},
      {"that recovers", behind("update: ", "vf_loss=nan\nvf_loss=nan\nvf_loss=nan\nvf_loss=0.2"), none, {}},
  });
  EXPECT_EQ(diagnosis_of(thrown("map::at")).summary, "what():  map::at");
}

std::string waits_in(int rank, const std::string& work) {
  const std::string number = std::to_string(rank);
  return on_rank(rank, "[Rank " + number + "] Watchdog caught collective operation timeout: WorkNCCL(" + work + ")");
}

TEST(Ranks, AreNamedOnlyWhereTheLogShowsThem) {
  const std::string usual = "SeqNum=9, OpType=ALLREDUCE, NumelIn=64, NumelOut=64";
  const std::string others = waits_in(0, usual) + waits_in(1, usual) + waits_in(3, usual);
  const std::string exchange = "SeqNum=9, OpType=ALLTOALL_BASE, NumelIn=";
  const std::string barrier = "RuntimeError: [Rank 0]: Ranks 1 failed to pass monitoredBarrier in 300 ms";
  const std::string tasks = "/job:jax_worker/replica:0/task:5\n/job:jax_worker/replica:0/task:2\n";
  const std::string odd_size = others + waits_in(2, "SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8");
  expect_all({
      {"another size", odd_size, watchdog_timeout, {2}},
      {"another collective", others + waits_in(2, "SeqNum=9, OpType=BROADCAST, NumelIn=64"), watchdog_timeout, {2}},
      {"sizes that may differ",
       waits_in(0, exchange + "4") + waits_in(1, exchange + "4") + waits_in(2, exchange + "6"),
       watchdog_timeout,
       {}},
      {"one of two", waits_in(0, usual) + waits_in(1, "SeqNum=9, OpType=ALLREDUCE, NumelIn=8"), watchdog_timeout, {}},
      {"the whole job's barrier", on_rank(0, uncaught(barrier)), watchdog_timeout, {1}},
      {"a subgroup's barrier", on_rank(4, uncaught(barrier)), watchdog_timeout, {}},
      {"rank 0's subgroup", on_rank(0, asserted("monitored_barrier(group=stage)", barrier)), watchdog_timeout, {}},
      {"JAX's tasks",
       uncaught("XlaRuntimeError: DEADLINE_EXCEEDED: Barrier timed out. Id: a.\n# of tasks that reached the barrier: "
                "6/8.\nThe first task at the barrier: /job:jax_worker/replica:0/task:0. Some timed out task names:") +
           tasks,
       watchdog_timeout,
       {2, 5}},
      {"JAX's lost tasks",
       "The following tasks are unhealthy (stopped sending heartbeats):\n" + tasks,
       node_failure,
       {2, 5}},
      {"vLLM's worker", behind("(Worker_TP2 pid=62) ", caught(kTrap)), cuda_error, {2}},
      {"with experts", behind("(Worker_DP1_TP1_EP5 pid=62) ", caught(kTrap)), cuda_error, {5}},
      {"in a later stage", behind("(Worker_PP1_TP2 pid=62) ", caught(kTrap)), cuda_error, {}},
      {"SGLang's worker", "[2026-05-02 10:00:00 TP6] Scheduler hit an exception: " + caught(kTrap), cuda_error, {6}},
      {"the rank that the others wait for", uncaught(kNoMemory) + others, cuda_oom, {2}},
      {"the GPU that it names", "world size 4\n" + uncaught(kNoMemory + "GPU 3 has 1 GiB"), cuda_oom, {3}},
      {"a lone process's second GPU", uncaught(kNoMemory + "GPU 1 has 1 GiB"), cuda_oom, {}},
      {"any rank's first GPU", "world size 4\n" + uncaught(kNoMemory + "GPU 0 has 1 GiB"), cuda_oom, {}},
  });
  EXPECT_THAT(diagnosis_of(odd_size).summary, HasSubstr("rank 2 gave it 8 elements where the others gave 64"));
}

TEST(Causes, ALogThatStopsDoesNotReadAsFinished) {
  const Diagnosis stopped = diagnosis_of(steps(1, 4));
  EXPECT_EQ(stopped.summary,
            "the log shows no failure, but it stops after step 4 without saying that the job finished");
  EXPECT_THAT(stopped.advice, HasSubstr("killed without a word"));
  EXPECT_EQ(diagnosis_of(steps(1, 4) + "Training finished\n").advice, "There is nothing to do.");
}

TEST(Causes, LinesThatEndInCrAreNumbered) {
  EXPECT_EQ(diagnosis_of("one\rtwo\r" + kNoMemory + "\r").evidence.at(0).line, 3);
  EXPECT_EQ(diagnosis_of("\r 1%\r 2%\r" + kNoMemory).evidence.at(0).line, 1);
}

TEST(Advice, FitsTheFrameworkAndTheEvidence) {
  const std::string port = uncaught("DistNetworkError: The server socket has failed to listen. name: EADDRINUSE");
  const std::string raylet = "The actor is dead because its node has died.\n";
  const std::string not_ready = "a.py:1: UserWarning: CUDA initialization: Error 802: system not yet initialized\n";
  const std::string no_gpu = uncaught("RuntimeError: No CUDA GPUs are available");
  const std::string compiled = "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\n";
  const std::string in_forward = uncaught(kNoMemory);
  const struct {
    const char* words;
    std::string fits;
    std::string does_not_fit;
  } cases[] = {
      {"flight recorder", waits_in(0, "SeqNum=1"), uncaught("XlaRuntimeError: Barrier timed out.")},
      {"flight recorder", waits_in(0, "SeqNum=1"), kDeepEp},
      {"dynamo", uncaught(compiled + "RuntimeError: PassManager::run failed"),
       uncaught("RuntimeError: PassManager::run failed")},
      {"CUDA_LAUNCH_BLOCKING", uncaught(kTrap), uncaught("RuntimeError: cuDNN error: CUDNN_STATUS_NOT_SUPPORTED")},
      {"Fabric Manager", not_ready + no_gpu, no_gpu},
      {"PATH", "run.sh: line 4: torchrun: command not found\n", "run.sh: line 4: trainer.lr=1: command not found\n"},
      {"one launcher a node", port + port, port},
      {"job's own use", "Started a local Ray instance.\n" + raylet, raylet},
      {"standard output", uncaught("RuntimeError: Engine core initialization failed."), "Killed\n"},
      {"activation checkpointing", in_forward, in_library("vllm/v1/worker/gpu_model_runner.py", "forward", kNoMemory)},
      {"activation checkpointing", in_forward, "{'enable_gradient_checkpointing': True}\n" + in_forward},
      {" from ", "ppo_micro_batch_size_per_gpu: 8\nppo_micro_batch_size_per_gpu: None\n" + in_forward,
       "micro_batch_size: None\n" + in_forward},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(diagnosis_of(c.fits).advice, HasSubstr(c.words));
    EXPECT_THAT(diagnosis_of(c.does_not_fit).advice, testing::Not(HasSubstr(c.words)));
  }
  EXPECT_TRUE(diagnosis_of(not_ready + no_gpu).retryable());
  EXPECT_FALSE(diagnosis_of(port + port).retryable());
}

}  // namespace
}  // namespace meshci::triage
