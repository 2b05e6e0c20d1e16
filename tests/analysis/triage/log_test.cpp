#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/triage/expected_logs.h"
#include "tests/analysis/triage/sample_logs.h"

namespace meshci::triage {
namespace {

using testing::HasSubstr;
using enum Category;

const std::string kWorld = "world size 4\n";
const std::string kOom = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB";
const std::string kLostPeer = "RuntimeError: [pair.cc:561] Connection closed by peer [10.0.0.1]:4000";
const std::string kTimeLimit =
    "slurmstepd: error: *** JOB 7 ON node0 CANCELLED AT 2026-01-01T03:00:00 DUE TO TIME LIMIT ***\n";
const std::string kStepCancelled = "slurmstepd: error: *** STEP 7.0 ON node0 CANCELLED AT 2026-01-01T03:00:00 ***\n";
const std::string kOomKill =
    "error: Detected 1 oom_kill event in StepId=7.0. Some of the step tasks have been OOM Killed.\n";
const std::string kNccl = "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, ";

std::string watchdog(const std::string& prefix, const std::string& who) {
  return prefix + "[E612 04:11:09.120394812 ProcessGroupNCCL.cpp:632] [" + who +
         "] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=88, OpType=ALLREDUCE, Timeout(ms)=60000)\n";
}

std::string peers_time_out() {
  return kWorld + watchdog("[rank1]:", "Rank 1") + watchdog("[rank3]:", "Rank 3") + watchdog("[rank2]:", "Rank 2");
}

TEST(Log, ARankKilledAfterATimeoutIsNoOom) {
  const Diagnosis diagnosis =
      diagnosis_of(peers_time_out() + "Sending process 100 closing signal SIGTERM\n" + table(0, -9) + table(1, -6));
  EXPECT_EQ(diagnosis.category, watchdog_timeout);
  EXPECT_EQ(diagnosis.summary, "a collective (ALLREDUCE) timed out, and rank 0 never reported reaching it");
  EXPECT_EQ(diagnosis.hosts, std::vector<std::string>{"node0"});
  EXPECT_EQ(diagnosis.evidence.at(0).line, 2);
  EXPECT_EQ(diagnosis.set_aside.at(0).category, host_oom);
  EXPECT_EQ(diagnosis.set_aside.at(0).line, 10);
  EXPECT_THAT(diagnosis.set_aside.at(0).reason, HasSubstr("nothing says that memory ran out"));
}

TEST(Log, ReadsAJobsOwnLinesThatBeginAsTorchrunsTableDoes) {
  for (const char* label : {"rank: 3 ", "time: 12.5 ", "host: node0 ", "msg: "})
    EXPECT_EQ(diagnosis_of(label + kOom + "\n").category, cuda_oom) << label;
}

TEST(Log, BlamesATimeoutOnlyOnARankThatDidNotReport) {
  expect_all({
      {"no prefixes",
       kWorld + watchdog("", "Rank 0") + watchdog("", "Rank 1") + watchdog("", "Rank 3"),
       watchdog_timeout,
       {2}},
      {"ranks of a subgroup",
       kWorld + watchdog("", "PG ID 2 Rank 0") + watchdog("", "PG ID 2 Rank 1") + watchdog("", "PG ID 2 Rank 2"),
       watchdog_timeout,
       {}},
      {"the prefix outranks the message",
       kWorld + watchdog("[rank1]:", "Rank 0") + watchdog("[rank2]:", "Rank 0") + watchdog("[rank3]:", "Rank 1"),
       watchdog_timeout,
       {0}},
      {"all report", peers_time_out() + watchdog("[rank0]:", "Rank 0"), watchdog_timeout, {}},
      {"half report", kWorld + watchdog("[rank1]:", "Rank 1") + watchdog("[rank3]:", "Rank 3"), watchdog_timeout, {}},
      {"asking for a dump is no report",
       peers_time_out() + "[rank0]:[E612 04:11:09.1 ProcessGroupNCCL.cpp:1] Received a dump signal due to a collective "
                          "timeout from rank 1\n",
       watchdog_timeout,
       {0}},
      {"a monitored barrier names it",
       uncaught("RuntimeError: [Rank 0]: Ranks 3, 5 failed to pass monitoredBarrier in 300 ms"),
       watchdog_timeout,
       {3, 5}},
      {"the limit follows", peers_time_out() + kTimeLimit, watchdog_timeout, {0}},
      {"the awaited rank says why, late", peers_time_out() + on_rank(0, uncaught(kOom)), cuda_oom, {0}},
      {"a reporter fails on its way out",
       peers_time_out() + on_rank(1, uncaught("RuntimeError: CUDA error: unspecified launch failure")),
       watchdog_timeout,
       {0}},
  });
}

TEST(Log, WeighsATimeoutAgainstWhatSurroundsIt) {
  const std::string torn_down = "Sending process 100 closing signal SIGTERM\n" + table(0, -9);
  std::string heartbeats;
  for (int beat = 0; beat < 300; ++beat) heartbeats += "still here\n";
  std::string two_in_one = peers_time_out();
  two_in_one.erase(two_in_one.find("\n[rank3]"), 1);
  expect_all({
      {"Slurm counts a kill, but the rank outlived the timeout",
       peers_time_out() + torn_down + kOomKill,
       watchdog_timeout,
       {0}},
      {"Slurm counts a kill, and nothing says that it did", peers_time_out() + kOomKill, host_oom, {}},
      {"the awaited rank had died long before",
       on_rank(0, uncaught("KeyError: 1")) + heartbeats + peers_time_out(),
       code_error,
       {0}},
      {"it arrives to find its peers gone", peers_time_out() + on_rank(0, uncaught(kLostPeer)), watchdog_timeout, {0}},
      {"it is told to abort", peers_time_out() + table(0, -6), watchdog_timeout, {0}},
      {"two reports in one line", two_in_one, watchdog_timeout, {0}},
      {"one rank's own file", watchdog("[rank1]:", "Rank 1"), watchdog_timeout, {}},
      {"a link broke first",
       "NCCL WARN NET/IB : Got completion with error 12, opcode 0\n" + peers_time_out(),
       network,
       {}},
  });
}

TEST(Log, NamesOneSilentRankAmongThousands) {
  std::string log;
  for (int rank = 0; rank < 4200; ++rank) {
    const std::string who = std::to_string(rank);
    if (rank != 700) log += watchdog("[rank" + who + "]:", "Rank " + who) + watchdog("  what():  ", "Rank " + who);
  }
  EXPECT_EQ(diagnosis_of(log).ranks, std::vector{700});
}

TEST(Log, FindsTheCauseWhereverItStands) {
  const std::string victims = on_rank(0, uncaught(kLostPeer)) + table(0, 1);
  expect_all({
      {"after its symptoms", victims + on_rank(3, uncaught("KeyError: 'x'")) + table(3, 1), code_error, {3}},
      {"Slurm's line, long after", victims + table(3, -9) + "copying logs\n" + kOomKill, host_oom, {3}},
      {"a kill with no such line", victims + table(3, -9), unknown, {3}},
      {"only in the table",
       victims + table(2, 1, uncaught("ValueError: world_size (4) is not divisible by 3")),
       parallelism_config,
       {2}},
      {"a signal, told by an exception",
       uncaught("spawn.ProcessExitedException: process 2 terminated with signal SIGSEGV"),
       crash,
       {2}},
      {"only as a signal", victims + table(2, -11), crash, {2}},
      {"a crash, and then the limit",
       "srun: error: node1: tasks 2-3: Segmentation fault\n" + kTimeLimit,
       crash,
       {2, 3}},
      {"a lost node", victims + "srun: error: Node failure on node1\n", node_failure, {}},
      {"an Xid",
       on_rank(1, uncaught("RuntimeError: CUDA error: unspecified launch failure")) +
           "NVRM: Xid (PCI:0000:3b:00): 79, pid=1\n",
       gpu_hardware,
       {}},
      {"an Xid that calls itself nonfatal",
       "NVRM: Xid (PCI:0009:01:00): 145, RLW_RXPIPE Nonfatal XC0 i0 Link 03 (0x04018006 0x00000008)\n" +
           on_rank(1, uncaught("KeyError: 'x'")),
       code_error,
       {1}},
      {"one that calls itself fatal",
       "NVRM: Xid (PCI:0009:01:00): 149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 03 (0x021185c6 0x00000000)\n" +
           on_rank(1, uncaught("RuntimeError: CUDA error: unspecified launch failure")),
       gpu_hardware,
       {}},
      {"every rank alike",
       on_rank(1, uncaught("ImportError: no x")) + on_rank(0, uncaught("ImportError: no x")),
       import_error,
       {0, 1}},
      {"a step cancelled after a failure", uncaught("KeyError: 'x'") + kStepCancelled, code_error, {}},
      {"a step cancelled after nothing", steps(1, 3) + kStepCancelled, cancelled, {}},
      {"errors after a preemption",
       "*** JOB 7 ON n0 CANCELLED AT 03:00 DUE TO PREEMPTION ***\n" + uncaught("OSError: [Errno 5] Input/output error"),
       preempted,
       {}},
      {"in words that are noise elsewhere", uncaught("RuntimeError: failed after retry 5/5"), code_error, {}},
      {"after a missing option was logged",
       "ERROR:root:no wandb\n" + uncaught("ImportError: wandb", "") + "starting\n" + on_rank(1, uncaught(kOom)),
       cuda_oom,
       {1}},
      {"with its class torn off", uncaught(": size (1) is not a multiple of world size (2)"), parallelism_config, {}},
      {"cut off before its exception", uncaught(""), unknown, {}},
      {"before wandb's summary",
       caught("KeyError: 1") + "wandb: train/loss 2.4\nwandb: train_loss 2.5\n",
       code_error,
       {}},
      {"a class of one word", uncaught("Abort: stop"), code_error, {}},
      {"a bracket is no threshold", uncaught("TypeError: kl must be a Tensor, got <class 'list'>"), code_error, {}},
      {"in the run after a requeue",
       "*** JOB 7 ON n0 CANCELLED AT 03:00 DUE TO PREEMPTION ***\n" + steps(1, 1) + uncaught("KeyError: 1"),
       code_error,
       {}},
      {"a wrapper says done", uncaught("KeyError: 'x'") + "Training complete.\n", code_error, {}},
      {"nothing but NaN", steps(1, 3) + steps(4, 9, "nan") + "Training complete.\n", numerics, {}},
  });
}

TEST(Log, LooksInsideWrappers) {
  const auto nccl = [](const std::string& kind, const std::string& last) {
    return uncaught(kNccl + kind + "\nLast error:\n" + last);
  };
  const auto compiler = [](const std::string& inner) {
    return uncaught("torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\n" + inner);
  };
  expect_all({
      {"NCCL's device memory",
       nccl("unhandled cuda error (run with NCCL_DEBUG=INFO)", "Cuda failure 2 'out of memory'"),
       cuda_oom,
       {}},
      {"NCCL's shared memory",
       nccl("unhandled system error",
            "Error while creating shared memory segment /dev/shm/nccl-a, error: No space left on device"),
       host_oom,
       {}},
      {"NCCL's sockets",
       nccl("unhandled system error", "socketStartConnect: Connect to 10.0.0.2<51> failed"),
       network,
       {}},
      {"the compiler's own error",
       compiler("AttributeError: 'float' object has no attribute 'meta'"),
       compile_error,
       {}},
      {"the compiler ran out of memory", compiler("OutOfMemoryError: CUDA out of memory."), cuda_oom, {}},
      {"the watchdog's thread",
       "  what():  [PG ID 0 PG GUID 0 Rank 5] Process group watchdog thread terminated with exception: CUDA error: an "
       "illegal memory access was encountered\nCompile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.\n",
       cuda_error,
       {5}},
      {"a worker's error",
       uncaught("OSError: Caught OSError in DataLoader worker process 3.") + "Original " +
           caught("OSError: [Errno 116] Stale file handle"),
       storage,
       {}},
      {"an engine's error",
       behind("(EngineCore_DP0 pid=34) ERROR 11-07 17:01:09 [core.py:842] ",
              caught("ValueError: No available memory for the cache blocks.")) +
           uncaught("RuntimeError: Engine core initialization failed."),
       cuda_oom,
       {}},
      {"a full disk under torch.save",
       uncaught("RuntimeError: [enforce fail at inline_container.cc:672] . unexpected pos 3904 vs 3796"),
       storage,
       {}},
      {"an expected error, then the real one",
       caught("ImportError: no fast path") +
           "\nDuring handling of the above exception, another exception occurred:\n\n" +
           uncaught("FileNotFoundError: [Errno 2] No such file or directory: 'a.csv'"),
       data_access,
       {}},
  });
}

TEST(Log, FindsRanksUnderStackedPrefixes) {
  const std::string error = uncaught("KeyError: 'x'");
  expect_all({
      {"all at once", behind("2026-01-01T03:00:00.120Z 1: [default1]:[rank3]: ", error), code_error, {3}},
      {"a local rank, and the table",
       behind("1: [default1]:", error) + behind("0: ", table(1, -15)) + behind("1: ", table(3, 1)),
       code_error,
       {3}},
      {"srun's tasks are ranks",
       behind(" 5: ", error) + "srun: error: node1: task 5: Exited with exit code 1\n",
       code_error,
       {5}},
      {"srun's tasks are nodes",
       behind("1: ", error + table(2, 1)) + "srun: error: node1: task 1: Exited with exit code 1\n",
       code_error,
       {2}},
      {"a role called rank", behind("[rank1]:[rank9]: ", error), code_error, {9}},
      {"mpirun", behind("[1,6]<stderr>:", error), code_error, {6}},
      {"pdsh", behind("gpu-07: [rank12]: ", error), code_error, {12}},
      {"NCCL's pid",
       "n1:4001:4100 [0] NCCL INFO comm 0x1 rank 8 nranks 16 cudaDev 0\nn1:4001:4100 [0] NCCL INFO comm 0x2 rank 0 "
       "nranks 2 cudaDev 0\nn1:4001:4200 [0] alloc.h:1 NCCL WARN Cuda failure 'out of memory'\n",
       cuda_oom,
       {8}},
      {"glued to a bar", " 40%|####  | 4/10 [00:04<00:06,  1.00it/s]" + on_rank(2, error), code_error, {2}},
      {"torn",
       "Traceback (most recent call last):\n  File \"t.py\", line 1, in <module>\n    step(x)ValueErrorValueError: : "
       "loss is NaNloss is NaN\n",
       numerics,
       {}},
      {"colours and NULs", behind(std::string("\x1b[31m\0\0[rank1]: ", 16), error), code_error, {1}},
  });
}

TEST(Log, LeavesAHealthyJobAlone) {
  expect_all({
      {"empty", "", none, {}},
      {"fallbacks",
       "n0:1:2 [0] NCCL INFO NET/Plugin: libnccl-net.so: cannot open shared object file\na.py:3: UserWarning: "
       "ImportError: no apex\n",
       none,
       {}},
      {"a handled error", steps(1, 3) + caught(kOom) + steps(4, 9), none, {}},
      {"an error logged as a warning",
       behind("W0612 04:11:09.120000 28 convert_frame.py:1233] ", caught("RuntimeError: no")),
       none,
       {}},
      {"an error at exit",
       steps(1, 3) + "Exception ignored in: <function f>\n" + caught("AttributeError: x"),
       none,
       {}},
      {"the rendezvous closes",
       steps(1, 3) + "Training finished\n" +
           uncaught("torch.distributed.elastic.rendezvous.api.RendezvousConnectionError: gone"),
       none,
       {}},
      {"a metric called error", "mean absolute error: 0.031\npassed: 12, failed: 0\n", none, {}},
      {"torchrun restarts it", uncaught("KeyError: 1") + table(0, 1) + steps(1, 10) + "Training complete\n", none, {}},
      {"a loss scale settles", steps(1, 2, "nan") + steps(3, 9), none, {}},
      {"a requeued job goes on",
       "*** JOB 7 ON n0 CANCELLED AT 03:00 DUE TO JOB REQUEUE ***\n" + steps(1, 30),
       none,
       {}},
      {"source that quotes a rule",
       caught("KeyError: 1").insert(35, "  File \"a.py\", line 1, in f\n    log(\"CUDA out of memory\")\n") +
           steps(1, 3),
       none,
       {}},
      {"a handled error, and then the limit", caught(kOom) + steps(1, 3) + kTimeLimit, time_limit, {}},
  });
}

TEST(Log, ReportsAnExceptionThatNoRuleKnows) {
  const Diagnosis diagnosis = diagnosis_of(uncaught(
      "acme.Rejected: no",
      "  File \"/work/model.py\", line 9, in forward\n  File \"/env/site-packages/acme/a.py\", line 1, in f\n"));
  EXPECT_EQ(diagnosis.category, code_error);
  EXPECT_EQ(diagnosis.summary, "acme.Rejected: no (model.py:9 in forward)");
  EXPECT_EQ(diagnosis.rule, std::nullopt);
}

TEST(Log, SaysWhatARetryCanCure) {
  const std::pair<const char*, bool> cases[] = {
      {"OSError: [Errno 116] Stale file handle", true},
      {"OSError: [Errno 28] No space left on device", false},
      {"HTTPError: 429 Client Error: Too Many Requests", true},
      {"HTTPError: 401 Client Error", false},
      {"RuntimeError: CUDA error: uncorrectable ECC error encountered", true},
      {"RuntimeError: CUDA error: an illegal memory access was encountered", false},
  };
  for (const auto& [exception, retryable] : cases)
    EXPECT_EQ(diagnosis_of(uncaught(exception)).retryable(), retryable) << exception;
}

TEST(Signature, IsOneForEachBug) {
  const auto at = [](const std::string& place) { return "  File \"" + place + "\n"; };
  const std::string here = at("/a/model.py\", line 9, in forward");
  const std::string moved = at("/b/7/model.py\", line 31, in forward");
  const std::string elsewhere = at("/a/loss.py\", line 9, in total");
  const std::string illegal = "RuntimeError: CUDA error: an illegal memory access was encountered";
  const struct {
    const char* name;
    std::string one;
    std::string other;
    bool same;
  } cases[] = {
      {"ranks, hosts, paths and numbers",
       on_rank(0, uncaught("OSError: bad /a/b/x.bin at 0x12 on gpu-a-01 (10.0.0.1:80)", here)),
       on_rank(7, uncaught("OSError: bad /c/x.bin at 0xfe34 on dgx17 (10.2.3.4:9000)", moved)), true},
      {"the sizes of an OOM", uncaught(kOom + ". Process 7 has 1 GiB", here),
       uncaught("RuntimeError: CUDA out of memory. Tried to allocate 20 MiB", moved), true},
      {"one import from two files", uncaught("ModuleNotFoundError: No module named 'qwen3'", here),
       uncaught("ModuleNotFoundError: No module named 'qwen3'", elsewhere), true},
      {"who times out first", peers_time_out(), kWorld + watchdog("[rank0]:", "Rank 0"), true},
      {"two modules", uncaught("ModuleNotFoundError: No module named 'qwen2'"),
       uncaught("ModuleNotFoundError: No module named 'qwen3'"), false},
      {"two bare assertions in one function", uncaught("AssertionError", here + "    assert a\n"),
       uncaught("AssertionError", here + "    assert b\n"), false},
      {"two symbols", uncaught("ImportError: a.so: undefined symbol: _ZN3c104cudaE"),
       uncaught("ImportError: a.so: undefined symbol: _ZN2at4_opsE"), false},
      {"a quoted host", uncaught("OSError: no 'node07'"), uncaught("OSError: no 'node131'"), true},
      {"two keys", uncaught("KeyError: 'x'"), uncaught("KeyError: 'y'"), false},
      {"a bare assertion in two places", uncaught("AssertionError", here), uncaught("AssertionError", elsewhere),
       false},
      {"an illegal access in two places", uncaught(illegal, here), uncaught(illegal, elsewhere), false},
  };
  for (const auto& c : cases)
    EXPECT_EQ(diagnosis_of(c.one).signature == diagnosis_of(c.other).signature, c.same) << c.name;
}

}  // namespace
}  // namespace meshci::triage
