// What a job's runs say side by side: headroom, flakiness, what changed, and shifts.

#include <gtest/gtest.h>

#include "analysis/regression/changes.h"
#include "analysis/regression/contrast.h"
#include "analysis/regression/flaky.h"
#include "analysis/regression/golden.h"

namespace meshci::regression {
namespace {

// The commits are a, b, c and so on, and the device has 80 GiB.
std::string headroom_of(const std::vector<double>& gib, double least_share = 0.2) {
  std::vector<Peak> peaks;
  peaks.reserve(gib.size());
  for (const double one : gib) peaks.push_back({std::string(1, static_cast<char>('a' + peaks.size())), one});
  return check_headroom(peaks, 80, least_share).value_or(Finding{}).message;
}

TEST(Headroom, NamesTheCommitsOfTheLastRiseThatStayed) {
  EXPECT_EQ(headroom_of({50, 63}), "");
  EXPECT_EQ(headroom_of({79}, 0), "");
  EXPECT_EQ(headroom_of({68}), "peak is 85% of the device: 68 of 80 GiB");
  EXPECT_EQ(headroom_of({65, 65, 68, 68.1, 68}), "peak rose 3 GiB in b..c and is now 85% of the device: 68 of 80 GiB");
  EXPECT_EQ(headroom_of({50, 70, 70, 72}),
            "peak rose 2 GiB in c..d and is now 90% of the device: 72 of 80 GiB; before that it rose 20 GiB in a..b");
  EXPECT_EQ(headroom_of({68, 68, 40, 68}), "peak is 85% of the device: 68 of 80 GiB");
  EXPECT_EQ(headroom_of({68, 75, 68}), "peak is 85% of the device: 68 of 80 GiB");
}

TEST(Headroom, IsOfTheFullestRankUnlessTheJobPrintsClearlyMore) {
  const auto metric_of = [](std::optional<double> printed, std::optional<double> allocated) {
    const Usage usage{.peak_gpu_mem_gib = 79, .peak_allocated_gib = allocated, .fullest_rank = 5};
    const GpuPeak peak = gpu_peak_of({.peak_mem_gib = printed, .usage = usage}).value();
    return peak.metric + (peak.rank == 5 ? " of 5" : "");
  };
  EXPECT_EQ(metric_of(40, 70), "peak_allocated_gib of 5");
  EXPECT_EQ(metric_of(70.01, 70), "peak_allocated_gib of 5");
  EXPECT_EQ(metric_of(std::nullopt, 70), "peak_allocated_gib of 5");
  EXPECT_EQ(metric_of(75, 70), "peak_mem_gib");
  EXPECT_EQ(metric_of(40, std::nullopt), "peak_mem_gib");
  EXPECT_EQ(metric_of(std::nullopt, std::nullopt), "peak_gpu_mem_gib");
}

// Each word is one commit's runs: . passed, n met the network, and any other letter is a signature.
std::string flakiness_in(const std::string& commits) {
  std::vector<Run> runs;
  int commit = 0;
  for (const char letter : commits) {
    if (letter == ' ') {
      ++commit;
      continue;
    }
    Run& run = runs.emplace_back(Run{.where = {.commit = std::to_string(commit)}});
    if (letter == '.') continue;
    run.diagnosis = {.category = letter == 'n' ? Category::network : Category::code_error};
    run.diagnosis->signature = letter;
  }
  const auto found = flakiness_of(runs);
  return found ? std::to_string(found->failures) + "/" + std::to_string(found->runs) : "no";
}

TEST(Flaky, IsOneCommitThatBothPassedAndFailedByItsOwnFault) {
  EXPECT_EQ(flakiness_in(". a . a ."), "no");
  EXPECT_EQ(flakiness_in("n. n."), "no");
  EXPECT_EQ(flakiness_in("a."), "1/2");
  EXPECT_EQ(flakiness_in("a. . a n b ."), "2/5");
  EXPECT_EQ(flakiness_in("a... aaaaa"), "1/4");
  EXPECT_EQ(flakiness_in("a a a a a . .a ."), "1/4");
  EXPECT_EQ(flakiness_in(".aaaa."), "4/6");
  EXPECT_EQ(flakiness_in("a a a a."), "no");  // Something outside has broken every commit.
}

TEST(Flaky, AnUpgradeThatBreaksACommitIsNoFlake) {
  std::vector<meshci::Run> runs = {{.surroundings = "new", .diagnosis = Diagnosis{}}, {.surroundings = "old"}};
  EXPECT_FALSE(flakiness_of(runs));
  runs[1].surroundings = "new";
  EXPECT_TRUE(flakiness_of(runs));
}

std::string differences_of(const RunContext& before, const RunContext& after) {
  std::string text;
  for (const Difference& one : contrast_of(before, after).differences)
    text += one.name + " " + one.before.value_or("-") + ">" + one.after.value_or("-") + "; ";
  return text;
}

TEST(Contrast, ListsWhatChangedBeforeWhatCameOrWent) {
  const RunContext before{
      .environment = Environment{{{"apex", "1"}, {"torch", "2.9"}, {"yarl", "1"}}, {{"python", "3.12"}, {"nccl", "2"}}},
      .settings = {{"lr", "1"}},
      .hosts = {"a", "b"}};
  RunContext after = before;
  after.hosts = {"b", "a"};
  EXPECT_EQ(differences_of(before, after), "");
  after.environment = Environment{{{"torch", "2.10"}, {"yarl", "1"}}, {{"python", "3.12"}}};
  after.image = "i";
  EXPECT_EQ(differences_of(before, after), "torch 2.9>2.10; apex 1>-; image ->i; ");
  EXPECT_FALSE(contrast_of(before, after).recipe_changed);
}

TEST(Contrast, PackagesThatWereNotRecordedAreNotGone) {
  const RunContext before{.environment = Environment{{{"torch", "2.9"}}, {{"python", "3.12"}, {"cuda", "12.8"}}}};
  for (const RunContext& after : {RunContext{}, RunContext{.environment = Environment{{}, {{"cuda", "12.4"}}}}}) {
    EXPECT_EQ(differences_of(before, after), "");
    EXPECT_FALSE(contrast_of(before, after).packages_known);
  }
}

// Ten nights at one value and then some at another, in pipelines 10, 20, 30 and so on.
std::string shifts_of(const char* metric, double before, double after, int nights_after) {
  Series series{.metric = metric};
  for (std::int64_t night = 1; night <= 10 + nights_after; ++night) {
    series.pipelines.push_back(10 * night);
    series.positions.push_back(night);
    series.values.push_back(night > 10 ? after : before);
  }
  std::string text;
  for (const Shift& one : shifts_in(series, series.positions.back() - 1)) {
    text += std::string(name_of(one.kind)) + (one.is_worse ? " worse " : " better ") + (one.is_new ? "new " : "") +
            std::to_string(one.from.pipeline) + ".." + std::to_string(one.to.pipeline);
  }
  return text;
}

TEST(Shifts, AreNewsOnTheirFirstNightAndWhenTheyAreConfirmed) {
  EXPECT_EQ(shifts_of("peak_mem_gib", 60, 63, 1), "suspect worse new 100..110");
  EXPECT_EQ(shifts_of("peak_mem_gib", 60, 63, 2), "suspect worse 100..110");
  EXPECT_EQ(shifts_of("peak_mem_gib", 60, 63, 3), "confirmed worse new 100..110");
  EXPECT_EQ(shifts_of("peak_mem_gib", 60, 63, 4), "confirmed worse 100..110");
}

TEST(Shifts, BeginWithTheFirstNightOfAMuchNoisierLevel) {
  Series series{.metric = "last_loss",
                .values = {1.62, 1.619, 1.619, 1.62, 1.62, 1.618, 1.621, 1.623, 1.62, 1.621, 3.796, 4.219, 1.895, 3.576,
                           3.245, 3.408}};
  while (series.pipelines.size() < series.values.size()) series.pipelines.push_back(std::ssize(series.pipelines));
  series.positions = series.pipelines;
  EXPECT_EQ(shifts_in(series, 0).at(0).to.pipeline, 10);
}

TEST(Shifts, KnowWhichWayIsWorseAndWhatIsTooSmallToTell) {
  EXPECT_EQ(shifts_of("tps", 1000, 1100, 5), "confirmed better 100..110");
  EXPECT_EQ(shifts_of("collectives.all_reduce_busbw_gbps", 400, 200, 5), "confirmed worse 100..110");
  EXPECT_EQ(shifts_of("tps", 1000, 995, 5), "");
  EXPECT_EQ(shifts_of("duration_s", 2, 5, 5), "");
}

TEST(Flaky, AFlakyJobNeedsMorePassesThanLuckWouldGiveIt) {
  EXPECT_EQ(passes_needed({}, 0), 3);
  EXPECT_EQ(passes_needed({}, 0.9), 3);
  EXPECT_EQ(passes_needed({}, 0.25), 11);
  EXPECT_EQ(passes_needed({}, 0.01), 20);
}

}  // namespace
}  // namespace meshci::regression
