#include <random>

#include <gtest/gtest.h>

#include "tests/analysis/triage/fuzz_log.h"
#include "tests/analysis/triage/sample_logs.h"

namespace meshci::triage {
namespace {

constexpr SkimSizes kSkimmed{.block = 4096, .head_blocks = 1, .tail_blocks = 2};

std::string chatter(int lines) {
  std::string text;
  for (int line = 0; line < lines; ++line) text += "n0:41:42 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] via P2P/IPC\n";
  return text;
}

std::vector<std::string> failures() {
  return {on_rank(3, uncaught("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB")) + table(3, 1),
          uncaught("acme.Rejected: no rule knows this") + "srun: error: n1: tasks 2-3: Exited with exit code 1\n",
          "\r 40%|##| 4/10 [00:04<00:06,  1.00it/s]Fatal Python error: Aborted\n  File \"/w/a.py\", line 3 in f\n",
          "[rank1]:[E ProcessGroupNCCL.cpp:5] [Rank 1] Watchdog caught collective operation timeout\n",
          steps(501, 520, "nan")};
}

TEST(Skim, FindsInTheMiddleWhatReadingEveryLineFinds) {
  std::mt19937 chance(1);
  for (const std::string& failure : failures()) {
    const std::string log = chatter(static_cast<int>(chance() % 99)) + steps(1, 400) + caught("KeyError: 1") +
                            steps(401, 500) + failure + chatter(150);
    const Diagnosis whole = diagnosis_of(log);
    const Diagnosis skimmed = diagnosis_of(log, RuleBook::built_in(), kSkimmed);
    EXPECT_NE(whole.category, Category::none) << failure;
    EXPECT_EQ(std::tuple(skimmed.summary, skimmed.ranks, skimmed.evidence.at(0).line),
              std::tuple(whole.summary, whole.ranks, whole.evidence.at(0).line));
  }
}

TEST(Skim, FindsAMessageAcrossTheCutsOfALongLine) {
  for (std::size_t before = 3 * kSkimmed.block - 220; before < 3 * kSkimmed.block - 100; before += 15) {
    const std::string log =
        "start\n" + std::string(before, 'x') + " Fatal Python error: Bus error " + std::string(40'000, 'y');
    const Diagnosis diagnosis = diagnosis_of(log, RuleBook::built_in(), kSkimmed);
    ASSERT_EQ(diagnosis.category, Category::crash) << before;
    EXPECT_EQ(diagnosis.evidence.at(0).line, 2);
  }
}

TEST(Skim, ReadsEveryLineForARuleWithoutWords) {
  const auto book = RuleBook::with(R"([{category: crash, fatal: true, pattern: '^E\d\d$', example: E42}])", "");
  EXPECT_EQ(diagnosis_of(chatter(200) + "E17\n" + chatter(400), *book.value(), kSkimmed).category, Category::crash);
}

TEST(Skim, KeepsTheCauseOfAFloodOfSymptoms) {
  std::string log = on_rank(7, uncaught("KeyError: 'x'"));
  for (int rank = 8; rank < 9000; ++rank) log += on_rank(rank, "RuntimeError: Connection reset by peer");
  const Diagnosis diagnosis = diagnosis_of(log);
  EXPECT_EQ(std::pair(diagnosis.category, diagnosis.ranks), std::pair(Category::code_error, std::vector{7}));
}

// The fuzz target without libFuzzer, so that every build runs it.
TEST(Skim, SeededDamageBreaksNoInvariant) {
  std::vector<std::string> parts = failures();
  for (const Rule& rule : RuleBook::built_in().rules()) parts.push_back(rule.examples.front() + "\n");
  parts.insert(parts.end(), {"During handling of the above exception\n", "1: ", "[rank2]: ", steps(1, 3),
                             "Traceback (most recent call last):\n"});
  constexpr std::string_view kLetters("0123456789-:[] \r\n\x1b\xFF\0", 20);
  std::mt19937 chance(1);
  for (int round = 0; round < 300; ++round) {
    std::string log;
    for (int part = 0; part <= round % 7; ++part) log += parts[chance() % parts.size()];
    for (int change = 0; change < round % 4; ++change)
      log[chance() % log.size()] = kLetters[chance() % kLetters.size()];
    EXPECT_EQ(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(log.data()), log.size()), 0);
  }
}

}  // namespace
}  // namespace meshci::triage
