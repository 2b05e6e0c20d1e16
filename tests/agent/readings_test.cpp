// The inputs here are written from the manuals of nvidia-smi and /dev/kmsg, not recorded.

#include <gtest/gtest.h>

#include "agent/health/kernel_log.h"
#include "agent/observation/last_lines.h"
#include "agent/observation/python_stack.h"
#include "agent/system/nvidia_smi.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

constexpr const char* kGpus =
    "WARNING: infoROM is corrupted at gpu 0000:3B:00.0\n"
    "0, GPU-aa11, 00000000:3B:00.0, 550.90.07, 81559, 2048, 97, 64, 3, 0, NVIDIA H100 80GB HBM3\n"
    "1, GPU-bb22, 00000000:5E:00.0, 550.90.07, [N/A], [Insufficient Permissions], [N/A], 40, [N/A], [N/A], A, B\n"
    "2, GPU-cut short\n";

TEST(ParseGpus, TakesWhatThereIs) {
  const std::vector<GpuState> gpus = parse_gpus(kGpus);
  ASSERT_EQ(gpus.size(), 2U);
  EXPECT_EQ(gpus[0].sample.mem_gib, 2);
  EXPECT_EQ(gpus[0].corrected_errors, 3);
  EXPECT_EQ(gpus[1].sample.mem_gib, std::nullopt);
  EXPECT_EQ(gpus[1].uncorrectable_errors, std::nullopt);
  EXPECT_EQ(gpus[1].sample.temperature_c, 40);
  EXPECT_EQ(gpus[1].name, "A, B");
}

TEST(VisibleSamples, FollowsTheVariable) {
  const auto indices = [](const std::optional<std::string>& visible) {
    std::string text;
    for (const GpuSample& gpu : visible_samples(parse_gpus(kGpus), visible)) text += std::to_string(gpu.index);
    return text;
  };
  EXPECT_EQ(indices(std::nullopt), "01");
  EXPECT_EQ(indices(""), "");
  EXPECT_EQ(indices("1,0"), "10");
  EXPECT_EQ(indices("GPU-bb"), "1");
}

TEST(KernelRecord, IsReadOnlyIfTheKernelWroteIt) {
  const auto record = parse_kernel_record("3,812,5140900,-,caller=T7;a; b");
  ASSERT_TRUE(record);
  EXPECT_EQ(record->number, 812);
  EXPECT_EQ(record->since_boot, 5140900us);
  EXPECT_EQ(record->text, "a; b");
  for (const char* line : {"30,340,5690716,-;udevd[80]: starting", " 3,1,1,-;x", "3,1;x", "3,x,1,-;x", "3,1,1", ""}) {
    EXPECT_FALSE(parse_kernel_record(line)) << line;
  }
}

TEST(MainFrames, TakesTheLastThreadAndShortensItsFiles) {
  const std::string dump = R"(?Current thread 0x00007f01 (most recent call first):
  File "/other.py", line 1 in run

Thread 0x00007f02 [python] (most recent call first):
  File "/w/tr\xe9e/.venv/lib/python3.12/site-packages/torch/cuda/__init__.py", line 3 in synchronize
  File "/opt/pytorch/torch/nn/module.py", line 12 in call
  File "/usr/lib/python3.12/concurrent/futures.py", line 5 in wait
  File "/w/tr\xe9e/torch_a/\u4e2d\U0001f600\x07\udce9.py", line 6 in f
  File "/w/tr\xe9e2/a b.py", line 7 in <module>
)";
  EXPECT_EQ(
      main_frames(dump, {"/link", "/w/trée"}),
      (Texts{"synchronize (torch/cuda/__init__.py:3)", "call (torch/nn/module.py:12)", "wait (concurrent/futures.py:5)",
             R"(f (torch_a/中😀\x07\udce9.py:6))", "<module> (/w/trée2/a b.py:7)"}));
  EXPECT_EQ(main_frames(dump + "\n...\n", {}), Texts{}) << "the main thread was left out";
}

TEST(LastLines, TellsALaunchersRanksApart) {
  LastLines lines({.first = 4, .count = 3});
  lines.add(std::nullopt, "[default0]:a\n[rank5]: b\n[default0]:c\n[rank0]: not here\n[default9]:nor this\n\n", {});
  const auto last_of = [&](std::optional<int> rank) {
    RankState state{.rank = rank};
    lines.fill(state, {});
    return state.last_line;
  };
  EXPECT_EQ(last_of(4), "[default0]:c");
  EXPECT_EQ(last_of(5), "[rank5]: b");
  EXPECT_EQ(last_of(6), "");
  EXPECT_EQ(last_of(std::nullopt), "[default9]:nor this");
}

}  // namespace
}  // namespace meshci::agent
