#pragma once

// The second stage: from what each process said and how it ended, to the failures that were its own.

#include <optional>
#include <string>
#include <vector>

#include "core/diagnosis.h"
#include "core/event.h"
#include "triage/rules.h"
#include "triage/scanner.h"

namespace meshci::triage {

struct Suspect {
  enum class Kind {
    known,      // A rule knows the message, or the death cannot have been a peer's doing.
    exception,  // No rule knows it.
    exit,       // A signal or an exit code, and no word of why.
    lingering,  // The rank printed an error and did not end by it. It may have handled it.
    timeout,
    lost_peer,
  };

  Kind kind = Kind::exit;
  Time time;
  Diagnosis diagnosis;  // What to say if this is the root cause.
};

// `events` are the attempt's, less its output.
std::vector<Suspect> suspects_in(const Transcript& transcript, const std::vector<Event>& events, const RuleBook& rules);

}  // namespace meshci::triage
