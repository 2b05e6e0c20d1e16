// The pure parts of the probes: variables, routing, inputs, verdicts and their wording.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "probes/cpu/cpu_backend.h"
#include "probes/launch.h"
#include "probes/moe_case.h"
#include "probes/moe_reference.h"
#include "probes/program/report.h"
#include "probes/routing.h"
#include "probes/verdict.h"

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
      {"two ranks", {}, {1, 2, "head", 29500}},
      {"torchrun has the port", {{"TORCHELASTIC_USE_AGENT_STORE", "True"}}, {1, 2, "head", 29501}},
      {"torchrun leaves the port", {{"TORCHELASTIC_USE_AGENT_STORE", "False"}}, {1, 2, "head", 29500}},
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
    const MoeCase moe = make_moe_case(world);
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
    const auto [lowest, highest] = std::ranges::minmax(reference_output(make_moe_case(world)));
    const double largest = std::max(-lowest, highest);
    EXPECT_LE(largest, kOutputBound);
    EXPECT_GE(largest, kOutputBound / 4);
  }
}

TEST(MoeCase, HasTheSameBitsOnEveryPlatform) {
  const MoeCase moe = make_moe_case(3);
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
  EXPECT_EQ(max_error(std::vector<float>{1.25F, 1.5F, 3}, want), 0.5);
  EXPECT_TRUE(std::isnan(max_error(std::vector<float>{1, std::nanf(""), 9}, want)));
}

TEST(Judge, PassesOnlyAnAgreementThatCouldHaveFailed) {
  struct Case {
    const char* name;
    Parity parity;
    Verdict want;
  };
  const Case cases[] = {
      {"at the tolerance", {1, 1, 5.5}, Verdict::passed},
      {"past the tolerance", {1.01, 1, 9}, Verdict::mismatch},
      {"a NaN error", {kNan, 1, 9}, Verdict::mismatch},
      {"a guard of just five tolerances", {0, 1, 5}, Verdict::vacuous},
      {"a NaN guard", {0, 1, kNan}, Verdict::vacuous},
      {"an endless tolerance", {0, kInfinity, 9}, Verdict::vacuous},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(judge(c.parity), c.want);
  }
}

TEST(Report, WordsWhatNoFlagCanProvoke) {
  const auto backend = make_cpu_backend({}, std::chrono::seconds(1));
  EXPECT_THAT(verdict_line(*backend, {0, 1, 2}), StartsWith("meshci-probe ep-parity: FAILED: the check is vacuous"));
  EXPECT_THAT(verdict_json(*backend, {kNan, 0.5, kInfinity}),
              HasSubstr(R"("passed": false, "max_err": "NaN", "tolerance": 0.5, "guard_err": "Infinity"})"));
  EXPECT_EQ(could_not_run_line("two\nlines"), "meshci-probe ep-parity: could not run: two lines\n");
}

}  // namespace
}  // namespace meshci::probes
