#include "server/service/pulls/trust.h"

namespace meshci::service {

PullDecision decide_on(const PullEvent& event, const Pull& pull, HeadRun head,
                       const std::function<bool(const User&)>& trusts) {
  using enum PullEventKind;
  if (!pull.is_open || event.kind == closing) return {};
  if (event.kind == approval || event.kind == agreement) {
    if (!trusts(event.actor)) return {PullAction::refuse};
    if (event.commit != pull.head) return {PullAction::name_the_head};
    // An agreement is for one commit, and counts even if that commit has not been run yet.
    if (event.kind == agreement) return {head == HeadRun::ended ? PullAction::answer : PullAction::nothing, true};
    return {head == HeadRun::running ? PullAction::nothing : PullAction::run};
  }
  if (head == HeadRun::running) return {};
  if (head == HeadRun::ended) return {PullAction::answer};
  if (event.commit != pull.head) return {event.kind == push ? PullAction::not_the_head : PullAction::nothing};
  if (pull.is_draft) return {PullAction::wait_for_readiness};
  // Someone else may be able to push to a trusted author's branch. Whoever reopens it has vouched for no commit.
  const bool may_run = event.kind == renewal ? head == HeadRun::outdated : trusts(pull.author);
  return {may_run && trusts(event.actor) ? PullAction::run : PullAction::ask_for_approval};
}

}  // namespace meshci::service
