#include "common/logs/curve.h"

#include <gtest/gtest.h>

#include "common/logs/golden_text.h"

namespace meshci::logs {
namespace {

// As a golden file, or the line that was refused.
std::string read(const std::string& bytes, const char* file = "golden.jsonl", CurveOf whose = CurveOf::golden) {
  const auto curve = parse_curves(bytes, file, whose);
  return curve ? golden_text({*curve}) : "line " + std::to_string(curve.error().line);
}

constexpr const char* kTwoSteps = "{\"step\": 0, \"loss\": 2.5, \"mem\": 3}\n{\"step\": 1, \"loss\": 0.1}\n";

TEST(Curves, AreTheSameHoweverTheyWereSaved) {
  for (const char* bytes : {
           kTwoSteps,
           "\xEF\xBB\xBF{\"step\": 0, \"loss\": 2.5, \"mem\": 3}\r\n\r\n{\"step\": 1, \"loss\": 0.1}",
           "{\"step\": 0, \"loss\": 2.5, \"mem\": 3}\r{\"step\": 1, \"loss\": 0.1}\r",
           "{\"loss\":1e-1,\"step\":1,\"epoch\":0}\n{\"step\": 0, \"loss\": 2.5, \"mem\": 3}\n",
       })
    EXPECT_EQ(read(bytes), kTwoSteps) << bytes;
  EXPECT_EQ(
      read("hello\nstep 0 | loss 9 | mem 3 GiB\nstep 0 | loss 2.5 | mem 2 GiB\nstep\u00A01 | loss 0.1\n", "run.log"),
      kTwoSteps);
}

TEST(Curves, ALineThatWasMeantForAStepIsNeverPassedOver) {
  for (const char* line : {"<<<<<<< HEAD\n", kTwoSteps, "{\"step\": 2, \"loss\": 1} {\"step\": 3, \"loss\": 1}\n",
                           "{\"loss\": 1}\n", "{\"step\": 2, \"lo\n", "{\"step\": 2, \"lo"})
    EXPECT_EQ(read(kTwoSteps + std::string(line)), "line 3") << line;
}

TEST(Curves, OnlyTheLastLineOfARunMayBeCutShort) {
  EXPECT_EQ(read(kTwoSteps + std::string("{\"step\": 2, \"lo"), "run.jsonl", CurveOf::run), kTwoSteps);
  EXPECT_EQ(read("{\"step\": 2, \"lo\n" + std::string(kTwoSteps), "run.jsonl", CurveOf::run), "line 1");
}

TEST(Curves, AGoldenLossThatIsNoNumberIsNaN) {
  const auto loss_in = [](const std::string& text) {
    return parse_curves(R"({"step": 0, "loss":)" + text + "}", "-", CurveOf::golden).value().at(0).at(0).loss.value();
  };
  for (const char* text : {"null", R"("n/a")", "1e999"}) EXPECT_TRUE(std::isnan(loss_in(text))) << text;
  EXPECT_EQ(loss_in("\t2"), 2);
  const auto curves = parse_curves(R"({"iter": 0, "train_loss": "n/a"})", "-", CurveOf::golden);
  EXPECT_TRUE(curves.value().at(0).at(0).has_non_finite_loss());
}

TEST(Curves, OfSeveralPhasesSurviveTheirFile) {
  const std::string text = std::string(kTwoSteps) + "{\"step\": 0, \"loss\": 7, \"meshci_phase\": 2}\n";
  EXPECT_EQ(read(text), text);
  EXPECT_EQ(parse_curves(text, "-", CurveOf::golden).value().at(1).at(0).loss, 7);
}

TEST(Curves, AreReadFromColumns) {
  const std::string two = "{\"step\": 1, \"loss\": 8.049097061157227}\n{\"step\": 2, \"loss\": 7.5}\n";
  const std::pair<const char*, std::string> cases[] = {
      {"1 8.049097061157227\n2 7.5\n", two},
      {"\xEF\xBB\xBF# ngpu: 8\r\n\r\n 1\t8.049097061157227 \r\n2  75e-1", two},
      {"# step odd grad_norm loss\n1 0 2 3\n", "{\"step\": 1, \"loss\": 3, \"grad_norm\": 2}\n"},
      {"1 8\n2 7,5\n", "line 2"},
      {"1 8 0.5\n", "line 1"},
      {"1 8\n=======\n", "line 2"},
      {"1 8\n2 7\n1 8\n", "line 3"},
  };
  for (const auto& [text, wanted] : cases) EXPECT_EQ(read(text, "llama3_cuda.txt"), wanted) << text;
}

TEST(Curves, AreNotReadUpToSomeDamage) {
  const auto wide = [](std::string_view text) {
    std::string bytes;
    for (const char letter : text) bytes += {letter, '\0'};
    return bytes;
  };
  const std::string start = "\xFF\xFE" + wide("step 0 | loss 2\n");
  const std::string rest = wide("step 1 | loss 1\nstep 2 | loss 1\n");
  EXPECT_EQ(parse_curves(start + rest, "a.log", CurveOf::golden).value().at(0).size(), 3U);
  const std::pair<const char*, std::string> cases[] = {
      {"half a surrogate pair", start + std::string("\x00\xD8", 2) + rest},
      {"cut inside a character", start + "s"},
      {"a byte lost, and made up at the end", start + rest.substr(1) + '\0'},
      {"a hole", "step 0 | loss 2\n" + std::string(512, '\0') + "\nstep 9 | loss 1\n"},
  };
  for (const auto& [name, bytes] : cases) EXPECT_EQ(read(bytes, "a.log"), "line 2") << name;
}

TEST(Curves, HaveStrayBytesOnlyInAJobsOutput) {
  const std::string rows = "{\"step\": 0, \"loss\": 2}\r{\"step\": 1, \"loss\": 1, \"by\": \"Jos\xE9\"}\r";
  EXPECT_EQ(read(rows, "a.jsonl"), "line 2");
  EXPECT_EQ(parse_curves(rows, "a.jsonl", CurveOf::run).value().at(0).size(), 2U);
  EXPECT_EQ(parse_curves("\xE9tape\nstep 0 | loss 2\n", "a.log", CurveOf::golden).value().at(0).size(), 1U);
}

TEST(Curves, TakeTheFirstRanksLossWhateverEndsTheLines) {
  for (const char* log : {"[rank1]: step 0 | loss 5\r[rank0]: step 0 | loss 2\r[rank1]: step 0 | loss 5\r",
                          "[rank0]: step 0 | loss 2\n[rank1]: \rstep 0 | loss 5\n"})
    EXPECT_EQ(parse_curves(log, "a.log", CurveOf::run).value().at(0).at(0).loss, 2) << log;
}

constexpr const char* kMegatrons =
    R"({"lm loss": {"start_step": 1, "end_step": 10, "step_interval": 5, "values": {"1": 9.5, "5": 8, "10": "nan"}}, )"
    R"("num-zeros": {"start_step": 1, "end_step": 5, "step_interval": 5, "values": {"1": 70.0, "5": 71.0}}, )"
    R"("mem-max-allocated-bytes": {"start_step": 1, "end_step": 1, "step_interval": 5, "values": {"1": 2147483648.0}}, )"
    R"("iteration-time": {"start_step": 1, "end_step": 5, "step_interval": 5, "values": {"1": "nan", "5": 0.5}}})";

TEST(Curves, AreReadFromMegatronsGoldenValues) {
  const std::pair<std::string, const char*> cases[] = {
      {kMegatrons, "{\"step\": 1, \"loss\": 9.5, \"mem\": 2}\n{\"step\": 5, \"loss\": 8, \"step_time\": 0.5}\n"},
      {R"({"lm loss": {"start_step": 0, "end_step": 10, "step_interval": 5, "values": [9.5, 8]}})",
       "{\"step\": 1, \"loss\": 9.5}\n{\"step\": 6, \"loss\": 8}\n"},
      {"{\"lm loss\": {\"values\": {\n\"1\": 9.5,\n=======\n\"2\": 9}}}", "line 3"},
      {"{\"lm loss\": {\"values\": {\"1\": 9.5,\n\"2\": 9", "line 2"},
      {R"({"lm loss": {"values": {"one": 9.5}}})", "line 1"},
  };
  for (const auto& [text, wanted] : cases) EXPECT_EQ(read(text, "golden_values_dev.json"), wanted) << text;
  const auto curves = parse_curves(R"({"lm loss": {"values": {"1": null}}})", "-", CurveOf::golden);
  EXPECT_TRUE(curves.value().at(0).at(0).has_non_finite_loss());
}

std::string written(const std::string& log, const std::string& file, const std::string& old) {
  return golden_text({parse_curves(log, "run.log", CurveOf::run).value(), log}, file, old);
}

TEST(GoldenText, KeepsTheFormatAndTheColumnsOfTheFileThatItReplaces) {
  const std::string log = "step 1 | loss 2.5 | mem 1 GiB | tokens 12\nstep 2 | loss 2 | mem 1 GiB | tokens 13\n";
  struct Case {
    const char* name;
    std::string old;
    std::string want;
  };
  const Case cases[] = {
      {"JSON Lines",
       "{\"run\": \"a\"}\n{\"note\": [\"x, y\"], \"step\": 1, \"train_loss\": 9, \"tokens\": 7, \"lr\": 1e-5, "
       "\"mem_mb\": 5}\n"
       "{\"step\": 1, \"val_loss\": 3}\n",
       "{\"run\": \"a\"}\n{\"note\": [\"x, y\"], \"step\": 1, \"train_loss\": 2.5, \"tokens\": 12, \"lr\": 1e-5, "
       "\"mem_mb\": 1024}\n"
       "{\"step\": 1, \"val_loss\": 3}\n{\"step\": 2, \"train_loss\": 2, \"tokens\": 13, \"mem_mb\": 1024}\n"},
      {"two columns", "1 8\n", "1 2.5\n2 2\n"},
      {"named columns", "# ngpu: 8\n# step loss odd tokens grad_norm\n1 8 4e1 7 1.5\n2 8 41 7 1.25\n",
       "# ngpu: 8\n# step loss odd tokens grad_norm\n1 2.5 4e1 12 1.5\n2 2 41 13 1.25\n"},
      {"columns of a shorter run", "# step loss odd\n1 8 40\n", "# step loss odd\n1 2.5 40\n2 2 nan\n"},
      {"a log", "hello\nstep 1 | loss 9 | tokens 7\n", log},
  };
  for (const Case& c : cases) EXPECT_EQ(written(log, "golden", c.old), c.want) << c.name;
}

TEST(GoldenText, KeepsMegatronsMetricsAndSteps) {
  std::string log;
  for (int step = 1; step <= 10; ++step) {
    log += " iteration " + std::to_string(step) +
           "/ 10 | elapsed time per iteration (ms): 250.0 | lm loss: 3.5 | num zeros: 6 |\n";
  }
  EXPECT_EQ(
      written(log, "a.json", kMegatrons),
      R"({"lm loss": {"start_step": 1, "end_step": 10, "step_interval": 5, "values": {"1": 3.5, "5": 3.5, "10": 3.5}}, )"
      R"("num-zeros": {"start_step": 1, "end_step": 10, "step_interval": 5, "values": {"1": 6, "5": 6, "10": 6}}, )"
      R"("mem-max-allocated-bytes": {"start_step": 1, "end_step": 1, "step_interval": 5, "values": {"1": 2147483648.0}}, )"
      R"("iteration-time": {"start_step": 1, "end_step": 10, "step_interval": 5, "values": {"1": "nan", "5": 0.25, "10": 0.25}}})");
  const std::string fresh = written(log, "cases/golden_values_dev.json", "");
  EXPECT_TRUE(fresh.starts_with("{\n    \"lm loss\": {\n        \"start_step\": 1,\n")) << fresh;
  EXPECT_EQ(read(fresh), read(log, "run.log"));
}

TEST(Curves, OneRanksNaNIsNotHiddenByAnothersLoss) {
  const auto curve = parse_curves("{\"step\": 0, \"loss\": 1}\n{\"step\": 0, \"loss\": NaN}\n", "-", CurveOf::golden);
  EXPECT_TRUE(curve.value().at(0).at(0).has_non_finite_loss());
}

}  // namespace
}  // namespace meshci::logs
