#include <filesystem>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "common/platform/files.h"
#include "tests/recipes/fuzz_target.h"

namespace meshci::recipes {
namespace {

// The fuzz target without libFuzzer, so that every build runs it.
TEST(Fuzz, SeededDamageBreaksNoInvariant) {
  const std::set<std::filesystem::path> seeds(std::filesystem::directory_iterator(MESHCI_SEEDS), {});
  ASSERT_FALSE(seeds.empty());
  std::mt19937 chance(1);
  constexpr std::string_view kLetters = "0123456789:-,.{}[]&*#'\" \t\r\n\xE9";
  for (const auto& seed : seeds) {
    for (int round = 0; round < 60; ++round) {
      std::string text = platform::read_file(seed).value();
      for (int change = 0; change < round % 3; ++change) {
        const std::size_t at = chance() % text.size();
        const std::size_t removed = chance() % 3;
        text.replace(at, removed, 1, kLetters[chance() % kLetters.size()]);
      }
      EXPECT_EQ(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()), 0);
    }
  }
}

}  // namespace
}  // namespace meshci::recipes
