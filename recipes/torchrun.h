#pragma once

#include <string>

namespace meshci::recipes {

// For a command that runs once a node: torchrun over the job's nodes, to be followed by a script. `turn` counts those
// before it in the same command.
std::string torchrun_command(std::size_t turn);

}  // namespace meshci::recipes
