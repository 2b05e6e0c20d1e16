#pragma once

// How the agents of a pull request's attempt are started. They are inside the sandbox or container, with their ranks.

#include <string>
#include <vector>

#include "scheduler/executors/executor.h"

namespace meshci::executors {

bool is_confined(const Order& order);

// One sandbox holds all the nodes of a local attempt, so that they meet on its own loopback interface. The command's
// standard input stays open while anything in the sandbox lives, and is out of its reach.
std::vector<std::string> local_sandbox_command(const Allocation& allocation, const Order& order,
                                               const std::filesystem::path& agent);

// The attempt's own folders, each as SOURCE:TARGET:FLAG.
std::vector<std::string> own_mounts(const Allocation& allocation, const Order& order);

// The options that keep a container's runtime from mounting anything else.
std::vector<std::string> isolating_options(const Allocation& allocation, ContainerRuntime runtime);

// What the batch script does for such an attempt in place of its set-up lines.
std::string confined_batch_lines(const Allocation& allocation);

// What goes before the agent's command on a remote node, within the container if there is one. It runs `setup`.
std::vector<std::string> confined_node_words(const Allocation& allocation, const Order& order,
                                             const std::string& setup);

}  // namespace meshci::executors
