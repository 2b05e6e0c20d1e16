#include <csignal>

#include <gtest/gtest.h>

#include "analysis/triage/diagnose.h"
#include "tests/analysis/triage/sample_logs.h"

namespace meshci::triage {
namespace {

using namespace std::chrono_literals;
using Ranks = std::vector<int>;

constexpr const char* kOomError = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB";
constexpr const char* kLostPeerError = "RuntimeError: Connection closed by peer [10.0.0.1]:4000";
constexpr const char* kWatchdog = "[Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1)";

std::string traceback(const std::string& exception) {
  return "Traceback (most recent call last):\n  File \"/work/train.py\", line 7, in step\n    check(\"CUDA out of "
         "memory\")\n"
         "  File \"/env/site-packages/torch/x.py\", line 1, in call\n    raise error\n" +
         exception;
}

// What happens on two nodes of two ranks, 10 ms apart.
class Story {
 public:
  Story& says(int rank, const std::string& text) { return add(rank / 2, Output{rank, text + "\n"}); }
  Story& exits(int rank, ExitStatus status) { return add(rank / 2, ProcessExited{rank, status, stopped_}); }
  Story& raises(int rank, const std::string& exception) { return says(rank, traceback(exception)).exits(rank, {1}); }
  Story& launcher_says(int node, const std::string& text) { return add(node, Output{std::nullopt, text + "\n"}); }
  Story& launcher_fails(int node) { return add(node, ProcessExited{std::nullopt, {1}}); }
  Story& steps(int rank, int number, const std::string& loss = "1.0") {
    return says(rank, "step " + std::to_string(number) + " | loss " + loss);
  }
  Story& stop(StopReason reason) {
    stopped_ = true;
    return add(0, Stopping{reason});
  }
  Story& ended(EndReason reason) {
    ending_ = {reason, "the engine ended the job", "its state"};
    return *this;
  }
  Story& kernel(int node, const std::string& text) {
    kernel_messages_.push_back({node, now_ += 10ms, text});
    return *this;
  }
  Story& later() {
    now_ += 5s;
    return *this;
  }
  Story& on_a_slow_clock() {
    now_ -= 5s;
    return *this;
  }
  Story& add(int node, Fact fact) {
    events_.push_back({.node = node, .time = now_ += 10ms, .fact = std::move(fact)});
    return *this;
  }

  Diagnosis diagnosis(const std::string& job = "") const {
    AttemptFacts known{.nodes = 2,
                       .ranks_per_node = 2,
                       .time_limit = 60s,
                       .hosts = {"first", "second"},
                       .ending = ending_,
                       .kernel_messages = kernel_messages_,
                       .job = job};
    std::int64_t lines = 0;
    for (Event event : events_) {
      logs::for_each_line(event, 2, 2, [&](const logs::Line& /*line*/) { event.log_line = ++lines; });
      if (event.kind() != EventKind::output) known.events.push_back(event);
    }
    return diagnose(known, [&](const logs::LineVisitor& visit) {
      std::int64_t number = 0;
      for (const Event& event : events_) {
        logs::for_each_line(event, 2, 2, [&](logs::Line line) {
          line.number = ++number;
          visit(line);
        });
      }
    });
  }

 private:
  std::vector<Event> events_;
  std::vector<KernelMessage> kernel_messages_;
  JobEnding ending_;
  Time now_;
  bool stopped_ = false;
};

struct StoryCase {
  const char* name;
  Story story;
  Category category;
  Ranks ranks;
};

void expect_stories(std::initializer_list<StoryCase> cases) {
  for (const StoryCase& c : cases) {
    SCOPED_TRACE(c.name);
    const Diagnosis diagnosis = c.story.diagnosis();
    EXPECT_EQ(name_of(diagnosis.category), name_of(c.category)) << diagnosis.summary;
    EXPECT_EQ(diagnosis.ranks, c.ranks);
    EXPECT_FALSE(diagnosis.evidence.empty());
    EXPECT_FALSE(diagnosis.advice.empty());
  }
}

TEST(Triage, AWarningFromTheOtherStreamChangesNothingWhereverItFalls) {
  const std::string lines = traceback("ValueError: the widget is wrong") + "\n";
  const Diagnosis clean = Story().raises(0, "ValueError: the widget is wrong").diagnosis();
  ASSERT_EQ(clean.category, Category::code_error);
  for (const char* warning :
       {"[titan] 2026-08-21 08:25:35,905 - root - WARNING - Error running lspci: [Errno 2] No such file or directory\n",
        "INFO: falling back after FileNotFoundError: [Errno 2] No such file or directory: 'tuning.json'\n"}) {
    for (std::size_t at = 0; at <= lines.size(); at = std::min(lines.find('\n', at), lines.size()) + 1) {
      std::string log = std::string(lines).insert(at, warning);
      SCOPED_TRACE(log);
      EXPECT_EQ(diagnosis_of(behind("[rank0]: ", log)).summary, clean.summary);
      log.pop_back();
      const Diagnosis in_pipeline = Story().says(0, log).exits(0, {1}).diagnosis();
      EXPECT_EQ(std::tie(in_pipeline.category, in_pipeline.summary), std::tie(clean.category, clean.summary));
    }
  }
}

TEST(Triage, BlamesTheRankThatFailedFirst) {
  expect_stories({
      {"a slow clock puts the stop before its cause",
       Story().later().raises(2, kOomError).on_a_slow_clock().stop(StopReason::peer_failed).exits(0, {0, SIGTERM}),
       Category::cuda_oom,
       {2}},
      {"peers lose their connection",
       Story().raises(2, kOomError).raises(0, kLostPeerError).raises(1, kLostPeerError),
       Category::cuda_oom,
       {2}},
      {"a peer's complaint comes out first",
       Story().raises(0, kLostPeerError).raises(3, "KeyError: 'x'"),
       Category::code_error,
       {3}},
      {"peers fail in words that no rule knows",
       Story().raises(3, "KeyError: 'x'").raises(0, "MyError: peer gone"),
       Category::code_error,
       {3}},
      {"a peer crashes in teardown",
       Story().raises(3, "KeyError: 'x'").exits(0, {.signal = SIGSEGV}),
       Category::code_error,
       {3}},
      {"a known cause comes much later",
       Story().raises(3, "KeyError: 'x'").later().raises(0, kOomError),
       Category::code_error,
       {3}},
      {"two ranks at once",
       Story().raises(3, kOomError).raises(1, kOomError).raises(0, kLostPeerError),
       Category::cuda_oom,
       {1, 3}},
      {"no word at all", Story().exits(2, {3}).raises(0, kLostPeerError).exits(1, {3}), Category::unknown, {2}},
      {"every rank exits alike",
       Story().exits(2, {3}).exits(0, {3}).exits(1, {3}).exits(3, {3}),
       Category::unknown,
       {0, 1, 2, 3}},
      {"the others had finished",
       Story().exits(0, {}).stop(StopReason::time_limit).exits(1, {.signal = SIGTERM}),
       Category::time_limit,
       {1}},
      {"a segmentation fault", Story().raises(0, kLostPeerError).exits(1, {.signal = SIGSEGV}), Category::crash, {1}},
      {"the same through a shell", Story().exits(1, {139}), Category::crash, {1}},
      {"a rank leaves early",
       Story().exits(1, {}).raises(0, kLostPeerError).raises(2, kLostPeerError).raises(3, kLostPeerError),
       Category::unknown,
       {1}},
      {"only connections failed", Story().raises(0, kLostPeerError).raises(2, kLostPeerError), Category::network, {}},
      {"a missing program",
       Story().says(1, "/bin/sh: 1: trian: not found").exits(1, {127}),
       Category::environment,
       {1}},
  });
}

TEST(Triage, CallsAKillAnOomOnlyWithEvidence) {
  const ExitStatus killed{.signal = SIGKILL};
  expect_stories({
      {"the kernel counted one",
       Story().raises(0, "MyError: peer gone").add(1, OomKill{}).exits(2, killed),
       Category::host_oom,
       {2}},
      {"the log tells of one",
       Story().says(2, "slurmstepd: error: Detected 1 oom-kill event(s)").exits(2, killed),
       Category::host_oom,
       {2}},
      {"nothing does", Story().exits(2, killed).raises(0, kLostPeerError), Category::unknown, {2}},
      {"it killed something else", Story().add(1, OomKill{}).raises(2, "KeyError: 'x'"), Category::code_error, {2}},
      {"it killed a data-loader worker",
       Story().add(0, OomKill{}).raises(1, "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed."),
       Category::host_oom,
       {1}},
      {"the allocator refused", Story().raises(1, "MemoryError"), Category::host_oom, {1}},
  });
}

TEST(Triage, NamesTheRankThatNeverReachedACollective) {
  Story peers_abort;
  for (const int rank : {1, 2, 3}) peers_abort.says(rank, kWatchdog).exits(rank, {.signal = SIGABRT});
  expect_stories({
      {"it is killed in teardown", Story(peers_abort).exits(0, {.signal = SIGKILL}), Category::watchdog_timeout, {0}},
      {"meshci stops it",
       Story(peers_abort).stop(StopReason::peer_failed).exits(0, {.signal = SIGTERM}),
       Category::watchdog_timeout,
       {0}},
      {"all ranks report", Story(peers_abort).says(0, kWatchdog).exits(0, {1}), Category::watchdog_timeout, {}},
      {"too few report to tell", Story().says(1, kWatchdog).exits(1, {1}), Category::watchdog_timeout, {}},
      {"it had raised, and hung on the way out",
       Story()
           .says(0, traceback(kOomError))
           .later()
           .says(1, kWatchdog)
           .exits(1, {1})
           .stop(StopReason::peer_failed)
           .exits(0, {.signal = SIGTERM}),
       Category::cuda_oom,
       {0}},
  });
}

TEST(Triage, IgnoresWhatTheJobSurvivedAndWhatStoppingItCaused) {
  const auto limit = StopReason::time_limit;
  expect_stories({
      {"an OOM that was handled",
       Story().says(0, traceback(kOomError)).steps(0, 1).stop(limit),
       Category::time_limit,
       {}},
      {"by a rank that prints no steps",
       Story().says(1, traceback(kOomError)).steps(0, 1).steps(0, 2).stop(limit),
       Category::time_limit,
       {}},
      {"by a rank that then passed",
       Story().says(1, traceback(kOomError)).exits(1, {}).raises(2, "KeyError: 1"),
       Category::code_error,
       {2}},
      {"before another error",
       Story().says(1, traceback(kOomError)).raises(1, "KeyError: 1"),
       Category::code_error,
       {1}},
      {"a handler for SIGTERM raises",
       Story().stop(limit).says(0, traceback("RuntimeError: told to end")),
       Category::time_limit,
       {}},
      {"an error at exit",
       Story().says(1, traceback(kOomError)).says(1, "Exception ignored in: <f>").raises(1, "TypeError: x"),
       Category::cuda_oom,
       {1}},
      {"a warning", Story().says(1, "a.py:1: UserWarning: CUDA out of memory").exits(1, {1}), Category::unknown, {1}},
  });
}

TEST(Triage, ReadsAChainOfExceptionsAsOne) {
  const auto chain = [](const std::string& first, const std::string& second) {
    return Story()
        .says(1, traceback(first) + "\n\nDuring handling of the above exception, another exception occurred:\n")
        .raises(1, second);
  };
  expect_stories({
      {"a wrapper hides the cause", chain(kOomError, "RuntimeError: step failed"), Category::cuda_oom, {1}},
      {"a wrapper hides a symptom",
       chain(kLostPeerError, "RuntimeError: step failed").raises(2, "KeyError: 1"),
       Category::code_error,
       {2}},
      {"cleaning up loses the peers",
       chain("KeyError: 1", kLostPeerError).raises(2, kLostPeerError),
       Category::code_error,
       {1}},
  });
}

TEST(Triage, FindsRanksThroughTorchrun) {
  const auto table = [](int rank, int code) {
    return "Root Cause (first observed failure):\n[0]:\n  rank      : " + std::to_string(rank) +
           " (local_rank: 1)\n  exitcode  : " + std::to_string(code) + " (pid: 9)";
  };
  const std::string closing = traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ");
  const Story victim = Story()
                           .launcher_says(0, std::string("[rank1]: ") + kLostPeerError)
                           .launcher_says(0, closing)
                           .launcher_says(0, table(1, 1))
                           .launcher_fails(0);
  expect_stories({
      {"a rank crashes",
       Story(victim).launcher_says(1, closing).launcher_says(1, table(3, -11)).launcher_fails(1),
       Category::crash,
       {3}},
      {"the table comes long after another node was stopped",
       Story(victim)
           .launcher_says(1, "Sending process 8 closing signal SIGTERM")
           .stop(StopReason::peer_failed)
           .later()
           .launcher_says(1, table(3, -11)),
       Category::crash,
       {3}},
      {"an error before it has a prefix",
       Story()
           .launcher_says(1, traceback("ImportError: no x"))
           .launcher_says(1, closing)
           .launcher_says(1, table(3, 1))
           .launcher_fails(1),
       Category::import_error,
       {3}},
  });
}

TEST(Triage, ForgetsWhatAQuietRankSaidAtTheStart) {
  const auto after = [](const char* warning) { return Story().says(1, warning).steps(0, 1).steps(0, 2).later(); };
  const char* refused = "[c10d] failed to connect (errno: 111 - Connection refused), retrying";
  expect_stories({
      {"then the limit", after(refused).stop(StopReason::time_limit), Category::time_limit, {}},
      {"then a crash", after(refused).exits(1, {.signal = SIGSEGV}), Category::crash, {1}},
      {"then an OOM", after("Timed out waiting 500ms for the mirror").raises(1, kOomError), Category::cuda_oom, {1}},
      {"then a bare exit", after("ImportError: apex is missing").exits(1, {7}), Category::unknown, {1}},
      {"in a job without steps",
       Story().says(1, "sh: 1: nvidia-smi: not found").stop(StopReason::time_limit),
       Category::time_limit,
       {}},
  });
}

TEST(Triage, KeepsACauseThroughWhatFollowsIt) {
  std::string stack = "[c10d] recvValue failed: Connection reset by peer";
  for (int frame = 0; frame < 20; ++frame) stack += "\nframe #1: c10::Error";
  const Story oom = Story().says(1, traceback(kOomError));
  expect_stories({
      {"a symptom with a long stack", Story(oom).says(1, stack).exits(1, {1}), Category::cuda_oom, {1}},
      {"a thread's failure",
       Story(oom).says(1, "Exception in thread Thread-1:").raises(1, "EOFError"),
       Category::cuda_oom,
       {1}},
      {"a last step line", Story(oom).steps(1, 9).exits(1, {1}), Category::cuda_oom, {1}},
      {"other ranks' steps during a slow exit",
       Story(oom).steps(0, 1).steps(0, 2).later().exits(1, {1}),
       Category::cuda_oom,
       {1}},
      {"a later SIGKILL",
       Story().raises(1, "KeyError: 1").later().exits(0, {.signal = SIGKILL}),
       Category::code_error,
       {1}},
      {"an exception group's margin",
       Story().says(1, std::string("  | ExceptionGroup: tasks (1 sub-exception)\n    | ") + kOomError).exits(1, {1}),
       Category::cuda_oom,
       {1}},
  });
}

TEST(Triage, BlamesARankForANanOnlyIfAnotherHadNone) {
  expect_stories({
      {"only rank 0 prints", Story().steps(0, 1, "nan"), Category::numerics, {}},
      {"one rank is first", Story().steps(0, 1).steps(2, 1, "inf").steps(0, 2, "nan"), Category::numerics, {2}},
      {"an assertion",
       Story().raises(2, "AssertionError: loss is nan").raises(0, kLostPeerError),
       Category::numerics,
       {2}},
  });
}

Story probe_fails(const std::string& line) {
  return Story().says(0, line).exits(1, {1}).exits(0, {1}).exits(3, {1}).exits(2, {1});
}

Story probe_cannot_run(const std::string& why) {
  return Story()
      .says(2, "meshci-probe train: could not run: " + why)
      .exits(2, {3})
      .says(0, "meshci-probe train: could not run: Connection closed by peer")
      .exits(0, {3});
}

TEST(Triage, BlamesOnlyTheRanksThatAFailedProbeNames) {
  expect_stories({
      {"none", probe_fails("meshci-probe kl: FAILED: max_kl 0.1"), Category::parity, {}},
      {"one, after a long verdict",
       probe_fails("meshci-probe ep-parity: FAILED: " + std::string(900, 'x') + "; rank 3 is at fault"),
       Category::parity,
       {3}},
      {"several",
       probe_fails("meshci-probe collectives: FAILED: slow; ranks 3, 1 are at fault"),
       Category::parity,
       {1, 3}},
      {"a verdict that quotes an OOM",
       probe_fails("meshci-probe memory: FAILED: CUDA out of memory"),
       Category::parity,
       {}},
  });
}

TEST(Triage, KnowsWhyAProbeCouldNotRun) {
  expect_stories({
      {"device memory", probe_cannot_run("CUDA out of memory. Tried to allocate 2 GiB"), Category::cuda_oom, {2}},
      {"host memory", probe_cannot_run("Cannot allocate memory"), Category::host_oom, {2}},
      {"a CUDA call", probe_cannot_run("CUDA error: invalid argument"), Category::cuda_error, {2}},
      {"a bad GPU", probe_cannot_run("CUDA error: uncorrectable ECC error encountered"), Category::gpu_hardware, {2}},
      {"cuBLAS's memory", probe_cannot_run("cuBLAS error: CUBLAS_STATUS_ALLOC_FAILED"), Category::cuda_oom, {2}},
      {"NCCL's sockets", probe_cannot_run("NCCL error: unhandled system error"), Category::network, {2}},
      {"no device", probe_cannot_run("no CUDA device"), Category::environment, {2}},
      {"no module", probe_cannot_run("no CUDA back end"), Category::environment, {2}},
  });
}

TEST(Triage, AlsoShowsHowAJobEndedAfterANan) {
  const Diagnosis diagnosis = Story().steps(0, 1, "nan").later().raises(1, kOomError).diagnosis();
  EXPECT_EQ(diagnosis.category, Category::numerics);
  EXPECT_EQ(diagnosis.evidence.at(2).text, kOomError);
}

TEST(Triage, QuotesTheUsersOwnFrameAndTheException) {
  const Diagnosis diagnosis =
      Story().says(0, "hello").says(2, "\r 40%|## \x1b[0m" + traceback("KeyError: 'x'")).exits(2, {1}).diagnosis();
  EXPECT_EQ(diagnosis.summary, "KeyError: 'x' (train.py:7 in step)");
  ASSERT_EQ(diagnosis.evidence.size(), 3U);
  EXPECT_EQ(diagnosis.evidence[0].line, 3);
  EXPECT_EQ(diagnosis.evidence[1].line, 7);
  EXPECT_EQ(diagnosis.evidence[2].text, "rank 2 exited with code 1");
}

TEST(Triage, HearsSlurmAndTheKernel) {
  const Story peers = Story().raises(0, kLostPeerError).raises(1, kLostPeerError);
  const std::string xid = "NVRM: Xid (PCI:0000:3b:00): 79, pid=7, GPU has fallen off the bus.";
  expect_stories({
      {"preempted", Story(peers).ended(EndReason::preempted), Category::preempted, {}},
      {"a node is lost", Story(peers).ended(EndReason::node_failure), Category::node_failure, {}},
      {"cancelled from outside",
       Story().stop(StopReason::agent_signalled).ended(EndReason::cancelled),
       Category::cancelled,
       {}},
      {"cancelled by meshci",
       Story().stop(StopReason::time_limit).ended(EndReason::cancelled),
       Category::time_limit,
       {}},
      {"Slurm's cgroup",
       Story(peers).exits(3, {.signal = SIGKILL}).ended(EndReason::out_of_memory),
       Category::host_oom,
       {3}},
      {"an error before the limit",
       Story().raises(2, kOomError).later().ended(EndReason::time_limit),
       Category::cuda_oom,
       {2}},
      {"an Xid behind a failed launch",
       Story().kernel(1, xid).raises(2, "RuntimeError: CUDA error: unspecified launch failure"),
       Category::gpu_hardware,
       {}},
      {"the program's own Xid",
       Story().kernel(1, "NVRM: Xid (PCI:0000:3b:00): 31, MMU Fault").raises(2, "KeyError: 1"),
       Category::code_error,
       {2}},
      {"Xids that harm nothing",
       Story()
           .kernel(1, "NVRM: Xid (PCI:0009:01:00): 145, RLW_RXPIPE Nonfatal XC0 i0 Link 03 (0x04018006 0x00000008)")
           .kernel(1, "NVRM: Xid (PCI:0009:01:00): 154, GPU recovery action changed from 0x3 (Drain P2P) to 0x0 (None)")
           .raises(2, "KeyError: 1"),
       Category::code_error,
       {2}},
      {"a switch behind lost peers",
       Story().kernel(1, "nvidia-nvswitch1: SXid (PCI:0000:86:00.0): 26006, SOE HALTED").raises(0, kLostPeerError),
       Category::gpu_hardware,
       {}},
      {"the kernel names a kill",
       Story().kernel(1, "Out of memory: Killed process 7 (python)").exits(2, {.signal = SIGKILL}),
       Category::host_oom,
       {2}},
      {"it killed another job's process",
       Story().kernel(1, "Out of memory: Killed process 7 (java)").raises(2, "KeyError: 1"),
       Category::code_error,
       {2}},
      {"a worker is killed, and not by the kernel",
       Story().raises(1, "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed."),
       Category::unknown,
       {1}},
  });
  AttemptFacts stalled{
      .nodes = 2, .lost_nodes = {1}, .hosts = {"first", "second"}, .stall = Stall{{1}, "no answer", {}}};
  const Diagnosis lost = diagnose(stalled, [](const logs::LineVisitor& /*visit*/) {});
  EXPECT_EQ(std::pair(lost.category, lost.hosts),
            std::pair(Category::node_failure, std::vector<std::string>{"second"}));
  EXPECT_EQ(Story().kernel(1, xid).raises(0, kLostPeerError).diagnosis().hosts, std::vector<std::string>{"second"});
}

TEST(Triage, TellsGenericFailuresApartByTheirJobs) {
  const Story crash = Story().exits(1, {.signal = SIGSEGV});
  EXPECT_EQ(crash.diagnosis("a").signature, Story().exits(3, {139}).diagnosis("a").signature);
  EXPECT_NE(crash.diagnosis("a").signature, crash.diagnosis("b").signature);
  const Story import = Story().raises(1, "ModuleNotFoundError: No module named 'x'");
  EXPECT_EQ(import.diagnosis("a").signature, import.diagnosis("b").signature);
}

}  // namespace
}  // namespace meshci::triage
