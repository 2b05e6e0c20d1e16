#pragma once

#include <string>

#include <fmt/format.h>

namespace meshci::recipes {

// For a command that runs once a node: torchrun over the job's nodes, to be followed by a script. `turn` counts those
// before it in the same command.
inline std::string torchrun_command(std::size_t turn) {
  // One node can start the next torchrun while the first node still listens for the previous one. So successive
  // commands alternate between the job's two ports.
  return fmt::format(R"(torchrun --nnodes="$NNODES" --node-rank="$NODE_RANK" --nproc-per-node="$NPROC_PER_NODE" )"
                     R"sh(--master-addr="$MASTER_ADDR" --master-port="$((MASTER_PORT + {}))" --tee=3 )sh"
                     R"(--log-dir="$MESHCI_ATTEMPT_DIR/torchrun")",
                     turn % 2);
}

}  // namespace meshci::recipes
