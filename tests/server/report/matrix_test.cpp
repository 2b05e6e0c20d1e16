#include "server/report/matrix.h"

#include <functional>

#include <gtest/gtest.h>

namespace meshci::report {
namespace {

using Fails = std::function<bool(const std::string& opt, int ep)>;

std::string sentence(const Fails& fails) {
  std::vector<CellOutcome> outcomes;
  for (const std::string opt : {"a", "b", "c", "d"}) {
    for (const int ep : {1, 2, 4, 16}) outcomes.push_back({{{"opt", opt}, {"ep", std::to_string(ep)}}, fails(opt, ep)});
  }
  return what_failures_share(outcomes);
}

TEST(Matrix, NamesWhatTheFailingCellsShare) {
  const std::pair<Fails, const char*> cases[] = {
      {[](auto&, int) { return true; }, "in every cell"},
      {[](auto& opt, int ep) { return opt == "b" && ep > 1; }, "only with opt=b and ep>1"},
      {[](auto&, int ep) { return ep < 4; }, "only with ep<4"},
      {[](auto&, int ep) { return ep == 1 || ep == 4; }, "only with ep=1|4"},
      {[](auto& opt, int) { return opt != "c"; }, "only with opt!=c"},
      {[](auto& opt, int ep) { return opt == "a" || ep == 16; }, "only with opt=a, or with ep=16"},
      {[](auto& opt, int ep) { return opt[0] - 'a' == ep / 2 || (opt == "d" && ep == 16); },
       "in cells that share no value"},
  };
  for (const auto& [fails, want] : cases) EXPECT_EQ(sentence(fails), want);
}

TEST(Matrix, LeavesOutAValueThatOnlyAnExclusionMakesShared) {
  EXPECT_EQ(what_failures_share({{{{"opt", "a"}, {"ep", "1"}}, false},
                                 {{{"opt", "a"}, {"ep", "2"}}, false},
                                 {{{"opt", "b"}, {"ep", "2"}}, true}}),
            "only with opt=b");
}

}  // namespace
}  // namespace meshci::report
