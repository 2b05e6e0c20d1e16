#pragma once

// Reads the fields of a dump's entries.

#include <span>
#include <string>
#include <string_view>

#include "analysis/triage/flight/document.h"
#include "analysis/triage/flight/dump.h"

namespace meshci::triage::flight {

// Shortens a text and replaces its control characters, so that it can be part of one line on a terminal.
std::string printable(std::string_view text);

Operation::State state_of(Value entry);

bool is_transfer(Value entry);

// `entries` are one entry, or those of one batch. The operation's group, order and state are left to the caller.
Operation operation_of(std::span<const Value> entries);

}  // namespace meshci::triage::flight
