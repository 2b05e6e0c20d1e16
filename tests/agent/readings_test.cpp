// The inputs here are written from the manuals of nvidia-smi and /dev/kmsg, not recorded.

#include <gtest/gtest.h>

#include "agent/health/kernel_log.h"
#include "agent/observation/examine.h"
#include "agent/observation/last_lines.h"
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

TEST(ParsePySpy, TakesTheMainThreadWhereverItIs) {
  const std::string output =
      "Process 7: python3 -c \n    x\nPython v3.11.7 (/bin/python3)\n\n"
      "Thread 9 (idle): \"Thread-1 (f)\"\n    run (threading.py:982)\n"
      "Thread 7 (idle)\n    f (a.py:3)\n    <module> (a.py:5)\n";
  EXPECT_EQ(parse_py_spy(output, 7), (Texts{"f (a.py:3)", "<module> (a.py:5)"}));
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
