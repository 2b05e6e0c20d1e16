#include <gtest/gtest.h>

#include "server/service/pulls/trust.h"

namespace meshci::service {
namespace {

TEST(PullTrust, RunsOnlyAHeadThatSomeoneTrustedHasVouchedFor) {
  using enum PullEventKind;
  using enum PullAction;
  using enum HeadRun;
  struct Case {
    const char* name;
    PullEventKind kind;
    const char* author;
    const char* actor;
    HeadRun head;
    PullAction want;
    bool agrees = false;
    const char* commit = "head";
    bool is_open = true;
    bool is_draft = false;
  };
  const Case cases[] = {
      {"a trusted author pushes", push, "trusted", "trusted", none, run},
      {"a stranger pushes", push, "stranger", "stranger", none, ask_for_approval},
      {"a stranger pushes to a trusted author's branch", push, "trusted", "stranger", none, ask_for_approval},
      {"a trusted user pushes on top of a stranger's code", push, "stranger", "trusted", none, ask_for_approval},
      {"a push comes late", push, "trusted", "trusted", none, not_the_head, false, "older"},
      {"a push comes twice", push, "trusted", "trusted", running, nothing},
      {"a push comes again after the run", push, "trusted", "trusted", ended, answer},
      {"a trusted user approves", approval, "stranger", "trusted", none, run},
      {"a stranger approves their own", approval, "stranger", "stranger", none, refuse},
      {"a stranger approves a trusted author's", approval, "trusted", "stranger", none, refuse},
      {"the head has moved since the approval", approval, "stranger", "trusted", none, name_the_head, false, "older"},
      {"an approval with a short hash", approval, "stranger", "trusted", none, name_the_head, false, "he"},
      {"a stranger gets no reply", approval, "stranger", "stranger", none, refuse, false, "he"},
      {"a draft waits", push, "trusted", "trusted", none, wait_for_readiness, false, "head", true, true},
      {"a reopened draft waits", renewal, "trusted", "trusted", outdated, wait_for_readiness, false, "head", true,
       true},
      {"an approval starts a draft", approval, "stranger", "trusted", none, run, false, "head", true, true},
      {"an approval during the run", approval, "stranger", "trusted", running, nothing},
      {"an approval after the run", approval, "stranger", "trusted", ended, run},
      {"a stranger asks for another run", approval, "stranger", "stranger", ended, refuse},
      {"an approval of a closed one", approval, "stranger", "trusted", none, nothing, false, "head", false},
      {"a trusted user reopens an approved head", renewal, "stranger", "trusted", outdated, run},
      {"a stranger reopens an approved head", renewal, "stranger", "stranger", outdated, ask_for_approval},
      {"reopening vouches for no new head", renewal, "trusted", "trusted", none, ask_for_approval},
      {"an agreement after the run", agreement, "stranger", "trusted", ended, answer, true},
      {"an agreement during the run", agreement, "stranger", "trusted", running, nothing, true},
      {"an agreement starts nothing", agreement, "stranger", "trusted", none, nothing, true},
      {"a stranger agrees", agreement, "trusted", "stranger", ended, refuse},
      {"an agreement to an older commit", agreement, "trusted", "trusted", ended, name_the_head, false, "older"},
      {"a closing comes after the reopening", closing, "trusted", "trusted", none, nothing},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const PullDecision decision =
        decide_on({.kind = c.kind, .commit = c.commit, .actor = {c.actor}},
                  {.is_open = c.is_open, .is_draft = c.is_draft, .head = "head", .author = {c.author}}, c.head,
                  [](const User& user) { return user.name == "trusted"; });
    EXPECT_EQ(decision.action, c.want);
    EXPECT_EQ(decision.agrees_to_excuses, c.agrees);
  }
}

}  // namespace
}  // namespace meshci::service
