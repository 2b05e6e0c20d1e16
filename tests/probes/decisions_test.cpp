// The pure parts of the probes: variables, routing, inputs, verdicts and their wording.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "probes/checks/moe_case.h"
#include "probes/checks/slow_ranks.h"
#include "probes/checks/verdict.h"
#include "probes/model/routing.h"
#include "probes/ranks/launch.h"
#include "tests/probes/lone_cpu.h"

namespace meshci::probes {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Variables = std::map<std::string, std::string>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Reads the variables of rank 1 of 2, less those that `changes` replaces.
std::variant<Launch, BadInput> launch_with(Variables changes) {
  changes.insert({{"RANK", "1"}, {"WORLD_SIZE", "2"}, {"MASTER_ADDR", "head"}, {"MASTER_PORT", "29500"}});
  return read_launch([&](const std::string& name) { return changes[name]; });
}

TEST(ReadLaunch, FindsTheRankAndTheStore) {
  struct Case {
    const char* name;
    Variables changes;
    Launch want;
  };
  const Case cases[] = {
      {"two ranks", {}, {1, 2, "head", 29500, 1}},
      {"torchrun has the port", {{"TORCHELASTIC_USE_AGENT_STORE", "True"}}, {1, 2, "head", 29501, 1}},
      {"torchrun leaves the port", {{"TORCHELASTIC_USE_AGENT_STORE", "False"}}, {1, 2, "head", 29500, 1}},
      {"a local rank", {{"LOCAL_RANK", "0"}}, {1, 2, "head", 29500, 0}},
      {"no rank at all", {{"RANK", ""}, {"WORLD_SIZE", ""}}, {}},
      {"one rank needs no store", {{"RANK", "0"}, {"WORLD_SIZE", "1"}, {"MASTER_ADDR", ""}}, {}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(std::get<Launch>(launch_with(c.changes)), c.want);
  }
}

TEST(ReadLaunch, NamesTheBadVariable) {
  const std::pair<Variables, const char*> cases[] = {
      {{{"WORLD_SIZE", ""}}, "WORLD_SIZE is not set"},
      {{{"WORLD_SIZE", "0"}}, "WORLD_SIZE is '0'"},
      {{{"WORLD_SIZE", "2x"}}, "WORLD_SIZE is '2x'"},
      {{{"WORLD_SIZE", "99999999999999999999999"}}, "WORLD_SIZE is '9"},
      {{{"RANK", ""}}, "RANK is not set"},
      {{{"RANK", "-1"}}, "RANK is '-1'"},
      {{{"RANK", "2"}}, "RANK is '2'; it must be a whole number from 0 to 1"},
      {{{"LOCAL_RANK", "x"}}, "LOCAL_RANK is 'x'"},
      {{{"MASTER_ADDR", ""}}, "MASTER_ADDR is not set"},
      {{{"MASTER_PORT", "65536"}}, "MASTER_PORT is '65536'"},
      {{{"MASTER_PORT", "65535"}, {"TORCHELASTIC_USE_AGENT_STORE", "True"}}, "MASTER_PORT is '65535'"},
  };
  for (const auto& [changes, want] : cases) {
    EXPECT_THAT(std::get<BadInput>(launch_with(changes)).message, StartsWith(want));
  }
}

TEST(Routing, SplitsAsEvenlyAsItCan) {
  EXPECT_EQ(split({10, 18}, 3), (std::vector<Range>{{10, 13}, {13, 16}, {16, 18}}));
  EXPECT_EQ(split({0, 1}, 2), (std::vector<Range>{{0, 1}, {1, 1}}));
}

TEST(Routing, SendsSlotsInTheOrderOfTheirExperts) {
  const SendPlan plan = plan_send(std::vector<std::int32_t>{3, 0, 2, 3, 0, 3}, split({0, 6}, 3));
  EXPECT_EQ(plan.slots, (Sizes{1, 4, 2, 0, 3, 5}));
  EXPECT_EQ(plan.rows_per_expert, (std::vector<std::int32_t>{2, 0, 1, 3, 0, 0}));
  EXPECT_EQ(plan.rows_per_rank, (Sizes{2, 4, 0}));
  EXPECT_EQ(inverse(plan.slots), (Sizes{3, 0, 2, 4, 1, 5}));
}

TEST(Routing, RegroupsArrivalsByExpert) {
  const ReceivePlan plan = plan_receive(std::vector<std::int32_t>{1, 0, 2, 2, 0, 0}, 2);
  EXPECT_EQ(plan.rows_per_rank, (Sizes{3, 2}));
  EXPECT_EQ(plan.rows_per_expert, (Sizes{3, 0, 2}));
  EXPECT_EQ(plan.arrival_of_row, (Sizes{0, 3, 4, 1, 2}));
  EXPECT_EQ(plan.expert_of_row, (Sizes{0, 0, 0, 2, 2}));
}

SendPlan plan_whole_batch(const MoeCase& moe, const Batch& batch) {
  const Range tokens{batch.tokens_of_rank.front().begin, batch.tokens_of_rank.back().end};
  const std::size_t top_k = moe.shape.top_k;
  return plan_send(std::span(moe.router_indices).subspan(tokens.begin * top_k, tokens.size() * top_k),
                   moe.experts_of_rank);
}

TEST(MoeCase, WorksEveryRankAndThenStarvesTwo) {
  for (const std::size_t world : {2, 3, 4, 5, 8, 9, 33}) {
    SCOPED_TRACE(world);
    const MoeCase moe = make_moe_case(world, DType::f32);
    ASSERT_EQ(moe.batches.size(), 2U);
    const SendPlan spread = plan_whole_batch(moe, moe.batches[0]);
    EXPECT_EQ(std::ranges::count(spread.rows_per_rank, 0U), 0);
    EXPECT_EQ(std::ranges::count(moe.batches[0].tokens_of_rank, 0U, &Range::size), 0);
    EXPECT_EQ(plan_whole_batch(moe, moe.batches[1]).rows_per_rank.back(), 0U);
    EXPECT_EQ(moe.batches[1].tokens_of_rank.front().size(), 0U);
    EXPECT_EQ(std::set(moe.router_indices.begin(), moe.router_indices.end()).size(), moe.shape.experts - 1);
  }
}

TEST(MoeCase, KeepsItsOutputWithinTheBoundThatTheToleranceAssumes) {
  for (const std::size_t world : {1, 9}) {
    const auto [lowest, highest] = std::ranges::minmax(reference_result(make_moe_case(world, DType::f32)).output);
    const double largest = std::max(-lowest, highest);
    EXPECT_LE(largest, kOutputBound);
    EXPECT_GE(largest, kOutputBound / 4);
  }
}

TEST(MoeCase, HasTheSameBitsOnEveryPlatform) {
  const MoeCase moe = make_moe_case(3, DType::f32);
  std::uint64_t digest = 0;
  for (const std::int32_t expert : moe.router_indices) digest = digest * 31 + expert;
  for (const auto* tensor : {&moe.hidden, &moe.router_probs, &moe.gate_up_proj, &moe.gate_up_proj_bias, &moe.down_proj,
                             &moe.down_proj_bias}) {
    for (const float value : *tensor) digest = digest * 31 + std::bit_cast<std::uint32_t>(value);
  }
  EXPECT_EQ(digest, 7913434081846157117U);
}

TEST(MaxError, IsTheLargestDifferenceOrNan) {
  const std::vector<double> want{1, 2, 3};
  EXPECT_EQ(max_error<float>(std::vector<float>{1.25F, 1.5F, 3}, want), 0.5);
  EXPECT_TRUE(std::isnan(max_error<float>(std::vector<float>{1, std::nanf(""), 9}, want)));
}

TEST(Judge, PassesOnlyAnAgreementThatCouldHaveFailed) {
  struct Case {
    const char* name;
    Parity parity;
    const char* want;
  };
  const Case cases[] = {
      {"at the tolerance", {1, 1, 5.5}, ""},
      {"past the tolerance", {1.01, 1, 9}, "mismatch"},
      {"a NaN error", {kNan, 1, 9}, "mismatch"},
      {"a guard of just five tolerances", {0, 1, 5}, "the check is vacuous"},
      {"a NaN guard", {0, 1, kNan}, "the check is vacuous"},
      {"an endless tolerance", {0, kInfinity, 9}, "the check is vacuous"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Report report;
    judge(c.parity, "mismatch", report);
    EXPECT_EQ(report.failure.substr(0, report.failure.find(',')), c.want);
  }
}

TEST(MoeCase, FitsInBf16AndKeepsMostOfItsGradient) {
  const MoeCase moe = make_moe_case(2, DType::bf16);
  EXPECT_LT(std::ranges::count(moe.output_grad, 0.F), std::ssize(moe.output_grad) / 2);
  EXPECT_TRUE(std::ranges::all_of(moe.hidden, [](float value) { return rounded_to(DType::bf16, value) == value; }));
}

TEST(SlowRanks, AreFarSlowerThanTheMedianAndThanNoise) {
  EXPECT_EQ(outliers({1, 5}, 0.1).ranks, Sizes{1});
  EXPECT_EQ(outliers({9, 1, 1.2, 3, 1.1}, 0.1).ranks, (Sizes{0, 3}));
  EXPECT_EQ(outliers({1, 1.9, 1}, 0.1).ranks, Sizes{});
  EXPECT_EQ(outliers({0.01, 0.05, 0.01}, 0.1).ranks, Sizes{});
}

// The time of each rank's exchange with the faster of its two partners, if NVLink joins runs of ranks of those sizes.
std::vector<double> exchange_times(const Sizes& domains, std::size_t distance) {
  Sizes domain_of;
  for (std::size_t domain = 0; domain < domains.size(); ++domain)
    domain_of.insert(domain_of.end(), domains[domain], domain);
  const std::size_t ranks = domain_of.size();
  std::vector<double> seconds(ranks, 2.7);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const std::size_t partner = (rank + distance) % ranks;
    if (domain_of[rank] == domain_of[partner]) seconds[rank] = seconds[partner] = 0.45;
  }
  return seconds;
}

TEST(SlowRanks, AreNotThoseThatNodesOrRacksLeaveWithOnlyRemotePartners) {
  const std::pair<const char*, Sizes> cases[] = {
      {"two nodes", {8, 8}},           {"eight nodes", Sizes(8, 8)}, {"one rack", {72}},
      {"racks of 7+1 nodes", {28, 4}}, {"racks of 14+2", {56, 8}},   {"racks of 1+17", {4, 68}},
      {"racks of 6+1+1", {24, 4, 4}}};
  for (const auto& [name, domains] : cases) {
    SCOPED_TRACE(name);
    const std::vector<double> with_neighbours = exchange_times(domains, 1);
    std::vector<double> seconds = exchange_times(domains, with_neighbours.size() / 3);
    EXPECT_EQ(outliers(with_neighbours, 0.2).ranks, Sizes{});
    EXPECT_EQ(distant_outliers(seconds, with_neighbours, 0.2).ranks, Sizes{});
    const auto slowest = std::ranges::max_element(seconds);
    *slowest *= 3;
    EXPECT_EQ(distant_outliers(seconds, with_neighbours, 0.2).ranks,
              Sizes{static_cast<std::size_t>(slowest - seconds.begin())});
  }
}

TEST(SlowRanks, AreAWholeNodeOfEightIfItsLinksAreSlow) {
  std::vector<double> seconds(32, 2.7);
  std::fill_n(seconds.begin() + 4, 4, 6);
  EXPECT_EQ(distant_outliers(seconds, std::vector(32, 0.45), 0.2).ranks, (Sizes{4, 5, 6, 7}));
}

TEST(SlowRanks, MeetEachPartnerInARoundOfItsOwn) {
  for (std::size_t world = 2; world < 20; ++world) {
    std::size_t pairs = 0;
    const auto rounds = pair_rounds(world, std::max<std::size_t>(1, world / 3));
    for (const auto& round : rounds) {
      std::set<std::size_t> busy;
      for (const auto& [one, other] : round) busy.insert({one, other});
      EXPECT_EQ(busy.size(), 2 * round.size());
      pairs += round.size();
    }
    EXPECT_EQ(pairs, world);
    EXPECT_LE(rounds.size(), 3U);
  }
}

TEST_F(OnLoneCpu, AReportWordsWhatNoFlagCanProvoke) {
  const Report report{.failure = "a \"b\"", .at_fault = {2, 5}, .headline = {{"x", -kNan}, {"y", -kInfinity}}};
  EXPECT_EQ(verdict_line("kl", backend, report),
            "meshci-probe kl: FAILED: a \"b\"; ranks 2, 5 are at fault: x nan, y -inf (1 rank, cpu)\n");
  EXPECT_THAT(report_json("kl", backend, report), HasSubstr(R"("passed": false, "x": "NaN", "y": "-Infinity", )"));
  EXPECT_THAT(report_json("kl", backend, report), HasSubstr(R"("failure": "a ?b?", "ranks_at_fault": [2, 5])"));
  EXPECT_EQ(could_not_run_line("kl", "two\nlines"), "meshci-probe kl: could not run: two lines\n");
}

}  // namespace
}  // namespace meshci::probes
