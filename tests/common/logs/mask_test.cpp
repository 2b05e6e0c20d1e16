#include "common/logs/mask.h"

#include <gtest/gtest.h>

namespace meshci::logs {
namespace {

std::string masked(std::string text) {
  Mask({"hf_0123456789abcdef", "cdef-overlaps", "-----BEGIN\r\n  second line\n}", "8 bytes!", "hunter2"}).apply(text);
  return text;
}

TEST(Mask, HidesEachSecretAndEachLineOfOne) {
  EXPECT_EQ(masked("a hf_0123456789abcdef b hf_0123456789abcdef\n"), "a *** b ***\n");
  EXPECT_EQ(masked("[hf_0123456789abcdef-overlaps]"), "[***]");
  EXPECT_EQ(masked("x: second line }\n"), "x: *** }\n");
  EXPECT_EQ(masked("hf_0123 is not it, nor is abcdef\n"), "hf_0123 is not it, nor is abcdef\n");
}

TEST(Mask, HidesWhatAProgramHasWrappedShortenedOrColoured) {
  const std::string secret = "hf_0123456789abcdef";
  for (std::size_t cut = 1; cut < secret.size(); ++cut)
    EXPECT_EQ(masked("\n<" + secret.substr(0, cut) + "\r\n" + secret.substr(cut) + ">\n"), "\n<***\r\n***>\n") << cut;
  EXPECT_EQ(masked("hf_01\n23456\n789ab\ncdef\n"), "***\n***\n***\n***\n");
  EXPECT_EQ(masked("(8 by\ntes!)"), "(***\n***)");
  EXPECT_EQ(masked("assert 'hf_0123456789...' == 1"), "assert '***...' == 1");
  EXPECT_EQ(masked("hf_\x1b[1m0123456789ab\x1b[0m"), "hf_\x1b[1m***\x1b[0m");
}

TEST(Mask, HidesAShortSecretOnlyAsAWord) { EXPECT_EQ(masked("hunter2:hunter22 ahunter2"), "***:hunter22 ahunter2"); }

TEST(Mask, CoversAllThatAnAgentRecords) {
  const std::string secret = "hf_0123456789abcdef";
  const Mask mask({secret});
  Event state{.fact =
                  RankState{.last_line = "cut at hf_01", .stack = {"get (" + secret + ".py:1)"}, .no_stack = secret}};
  Event software{.fact = Environment{.packages = {{"private", "1.0+" + secret}}, .versions = {{"cuda", secret}}}};
  mask.apply(state);
  mask.apply(software);
  Event code{.fact = CodeRecord{.opened = {"cache/" + secret}, .listed = {secret}, .gap_detail = secret}};
  mask.apply(code);
  EXPECT_EQ(std::get<CodeRecord>(code.fact),
            (CodeRecord{.opened = {"cache/***"}, .listed = {"***"}, .gap_detail = "***"}));
  const auto& rank = std::get<RankState>(state.fact);
  EXPECT_EQ(rank.last_line + rank.stack.at(0) + rank.no_stack, "cut at ***get (***.py:1)***");
  EXPECT_EQ(std::get<Environment>(software.fact), (Environment{{{"private", "1.0+***"}}, {{"cuda", "***"}}}));
}

TEST(SecretsIn, TellsTokensFromSettings) {
  struct Case {
    const char* name;
    std::string value;
    std::optional<std::string> secret;  // Empty for all of the value.
  };
  const std::string hex = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b";
  const Case cases[] = {
      {"HF_TOKEN", "dummydummydummy", ""},
      {"WANDB_API_KEY", "lowercaseonly", ""},
      {"PGPASSWORD", "hunter2", ""},
      {"MYSQL_PWD", "correct horse", ""},
      {"AWS_SECRET_ACCESS_KEY", "/starts/with+a/slash", ""},
      {"HUB", "hf_dummydummydummy", ""},
      {"ANYTHING", hex, ""},
      {"ANYTHING", "k3Jd8sLq/Zx7Rt2vB9mNc4Wp+yHf6Ua1Ge5Do0Ki=", ""},
      {"HTTPS_PROXY", "http://ana:p4ss@proxy:3128", "p4ss"},
      {"ALERTS", "https://hooks.example.com/T0/a8Xk2Lp9Qz4Rt7Vb1Nm5", "a8Xk2Lp9Qz4Rt7Vb1Nm5"},
      {"HEADERS", "Authorization: Bearer abcdefghij", "abcdefghij"},
      {"DATABASE", "host=db password=swordfish", "swordfish"},
      {"WANDB_MODE", "disabled"},
      {"WANDB_PROJECT", "llama3-70b-instruct-nightly"},
      {"WANDB_BASE_URL", "https://api.wandb.ai"},
      {"MODEL", "meta-llama/Meta-Llama-3.1-8B-Instruct"},
      {"MODEL_CLASS", "Qwen2VLForConditionalGeneration"},
      {"MAX_TOKENS", "100000000"},
      {"TOKENIZERS_PARALLELISM", "false"},
      {"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"},
      {"HF_TOKEN_PATH", "/no/such/token"},
      {"PWD", "/no/such/folder"},
      {"CI_COMMIT_SHA", hex},
      {"HF_HOME", "/cache/" + hex},
      {"ASAN_OPTIONS", "detect_leaks=1:abort_on_error=1"},
      {"EMPTY_TOKEN", ""},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name + ("=" + c.value));
    std::vector<std::string> want;
    if (c.secret) want.push_back(c.secret->empty() ? c.value : *c.secret);
    EXPECT_EQ(secrets_in(c.name, c.value), want);
  }
}

TEST(Mask, RefusesASecretOfWhichItWouldLeaveALine) {
  EXPECT_TRUE(can_be_masked("{\n  long enough\n}"));
  for (const char* secret : {"", "   s3cr3t!", "long enough\nhunter2"}) EXPECT_FALSE(can_be_masked(secret)) << secret;
}

TEST(Mask, LeavesAtMostFiveBytesOfASecretThatIsBrokenAcrossLines) {
  const std::string secret = "hf_0123456789abcdef";
  for (std::size_t cut = 1; cut < secret.size(); ++cut) {
    const std::string text = masked("<" + secret.substr(0, cut) + "\n") + masked(secret.substr(cut) + ">\n");
    EXPECT_LE(std::ranges::count_if(text, [](char letter) { return std::isalnum(letter) != 0; }), 5) << text;
  }
}

}  // namespace
}  // namespace meshci::logs
