#include "logs/curve.h"

#include <gtest/gtest.h>

namespace meshci::logs {
namespace {

// As a golden file, or the line that was refused.
std::string read(const std::string& bytes, const char* file = "golden.jsonl", CurveOf whose = CurveOf::golden) {
  const auto curve = parse_curves(bytes, file, whose);
  return curve ? curves_text(*curve) : "line " + std::to_string(curve.error().line);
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
  EXPECT_EQ(read("hello\nstep 0 | loss 9 | mem 3 GiB\nstep 0 | loss 2.5 | mem 2 GiB\nstep 1 | loss 0.1\n", "run.log"),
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

TEST(Curves, AreWrittenInTheColumnsOfTheFileThatTheyReplace) {
  const Curves curves = {{{.number = 1, .loss = 2.5, .grad_norm = 3, .tps = 9}}};
  EXPECT_EQ(curves_text(curves, "1 8\n"), "1 2.5\n");
  EXPECT_EQ(curves_text(curves, "# ngpu: 8\n# step loss odd grad_norm\n1 8 0 1\n"),
            "# ngpu: 8\n# step loss grad_norm\n1 2.5 3\n");
}

TEST(Curves, OneRanksNaNIsNotHiddenByAnothersLoss) {
  const auto curve = parse_curves("{\"step\": 0, \"loss\": 1}\n{\"step\": 0, \"loss\": NaN}\n", "-", CurveOf::golden);
  EXPECT_TRUE(curve.value().at(0).at(0).has_non_finite_loss());
}

}  // namespace
}  // namespace meshci::logs
