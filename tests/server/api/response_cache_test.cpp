#include <gtest/gtest.h>

#include "server/api/router.h"

namespace meshci::api {
namespace {

Response of_mib(std::size_t size) { return {.body = std::make_shared<const std::string>(size << 20, 'x')}; }

TEST(ResponseCache, KeepsOnlyTheLatestEdition) {
  ResponseCache cache;
  cache.keep("a", 1, of_mib(1));
  EXPECT_TRUE(cache.find("a", 1));
  EXPECT_FALSE(cache.find("a", 2));
  cache.keep("b", 2, of_mib(1));
  cache.keep("late", 1, of_mib(1));
  EXPECT_TRUE(cache.find("b", 2));
  EXPECT_FALSE(cache.find("a", 2));
  EXPECT_FALSE(cache.find("late", 2));
}

TEST(ResponseCache, MakesRoomByDroppingWhatWasUsedLongestAgo) {
  ResponseCache cache;
  cache.keep("a", 1, of_mib(10));
  cache.keep("b", 1, of_mib(10));
  ASSERT_TRUE(cache.find("a", 1));
  cache.keep("c", 1, of_mib(10));
  EXPECT_TRUE(cache.find("a", 1));
  EXPECT_FALSE(cache.find("b", 1));
}

TEST(ResponseCache, DropsNothingForAnAnswerThatCannotFit) {
  ResponseCache cache;
  cache.keep("small", 1, of_mib(1));
  cache.keep("huge", 1, of_mib(25));
  EXPECT_TRUE(cache.find("small", 1));
  EXPECT_FALSE(cache.find("huge", 1));
}

}  // namespace
}  // namespace meshci::api
