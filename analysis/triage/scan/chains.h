#pragma once

// A wrapper, its inner error and the exceptions raised while handling them are one failure. These functions merge them
// into one clue, and choose which part names it.

#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

// `next` was raised after `chain`, and Python printed the two as linked.
void join_chain(Clue& chain, Clue next, Exception::Link link);

// `next` is a later line of the same message.
void join_continuation(Clue& exception, Clue next);

// Returns whether the exception's message ends in a colon and continues on the line at `next`.
bool introduces(const Clue& exception, const Mark& next);

}  // namespace meshci::triage
