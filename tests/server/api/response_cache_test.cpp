#include "server/shelf.h"

#include <gtest/gtest.h>

namespace meshci::server {
namespace {

Response of_mib(std::size_t size) { return {.body = std::make_shared<const std::string>(size << 20, 'x')}; }

TEST(Shelf, KeepsOnlyTheLatestEdition) {
  Shelf shelf;
  shelf.keep("a", 1, of_mib(1));
  EXPECT_TRUE(shelf.find("a", 1));
  EXPECT_FALSE(shelf.find("a", 2));
  shelf.keep("b", 2, of_mib(1));
  shelf.keep("late", 1, of_mib(1));
  EXPECT_TRUE(shelf.find("b", 2));
  EXPECT_FALSE(shelf.find("a", 2));
  EXPECT_FALSE(shelf.find("late", 2));
}

TEST(Shelf, MakesRoomByDroppingWhatWasUsedLongestAgo) {
  Shelf shelf;
  shelf.keep("a", 1, of_mib(10));
  shelf.keep("b", 1, of_mib(10));
  ASSERT_TRUE(shelf.find("a", 1));
  shelf.keep("c", 1, of_mib(10));
  EXPECT_TRUE(shelf.find("a", 1));
  EXPECT_FALSE(shelf.find("b", 1));
}

TEST(Shelf, DropsNothingForAnAnswerThatCannotFit) {
  Shelf shelf;
  shelf.keep("small", 1, of_mib(1));
  shelf.keep("huge", 1, of_mib(25));
  EXPECT_TRUE(shelf.find("small", 1));
  EXPECT_FALSE(shelf.find("huge", 1));
}

}  // namespace
}  // namespace meshci::server
