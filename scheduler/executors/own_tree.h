#pragma once

// An attempt's own copy of the snapshot. It is made as the attempt starts, so a long queue takes no room.

#include <string>

#include "scheduler/executors/executor.h"

namespace meshci::executors {

// Lines of shell that make the copy unless it is there, or else exit with 1. It appears whole or not at all.
std::string copying_lines(const Order& order);

// Runs those lines on this machine, and throws what they said if they fail.
void make_own_tree(const Order& order);

}  // namespace meshci::executors
