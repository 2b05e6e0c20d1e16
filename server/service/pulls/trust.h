#pragma once

// Decides whether an event lets a pull request's code run. It reads no store, and calls no provider itself.

#include <functional>

#include "server/service/payloads.h"

namespace meshci::service {

// What has been done so far for the commit that is now the pull request's head.
enum class HeadRun {
  none,
  outdated,  // Someone vouched for it, and each of its pipelines was cancelled or is for another base.
  running,
  ended,
};

enum class PullAction {
  nothing,
  answer,              // Post the status and comment of the pipeline that has ended.
  run,                 // The event's actor vouches for the head.
  ask_for_approval,    // Nobody who is trusted has vouched for the head.
  wait_for_readiness,  // It is a draft, and nobody has asked for a run.
  refuse,              // Someone who is not trusted has given a command.
  name_the_head,       // A trusted user's command lacks the head's whole hash.
  not_the_head,        // The push is late, or the provider's API is behind its webhook.
};

struct PullDecision {
  PullAction action = PullAction::nothing;
  bool agrees_to_excuses = false;
};

// `pull` is as the provider has it now. `trusts` costs a call to the provider, so it is asked only when that matters.
PullDecision decide_on(const PullEvent& event, const Pull& pull, HeadRun head,
                       const std::function<bool(const User&)>& trusts);

}  // namespace meshci::service
