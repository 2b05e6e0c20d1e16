#pragma once

// An attempt's own copy of the snapshot. It is made as the attempt starts, so a long queue takes no room. It
// appears whole or not at all, and one that is there already is kept.

#include <string>

#include "scheduler/executors/executor.h"

namespace meshci::executors {

// Lines of shell that make the copy, or else exit with 1. A batch job needs the tree for its set-up lines, before any
// container or agent has started.
std::string copying_lines(const Order& order);

// Makes the copy on this machine. Throws what cp said if it fails.
void make_own_tree(const Order& order);

}  // namespace meshci::executors
