#include <cctype>

#include "agent/ranks/node.h"
#include "agent/ranks/slurm_tasks.h"
#include "common/core/json.h"
#include "common/core/text.h"
#include "common/platform/process.h"

namespace meshci::agent {
namespace {

std::string driver_version() {
  const auto listing = platform::output_of({"nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"},
                                           std::chrono::seconds(10));
  for (const std::string& line : words_in(listing.value_or(""), "\n")) {
    // Warnings can stand among the versions.
    if (std::isdigit(static_cast<unsigned char>(line[0])) != 0) return line;
  }
  return "";
}

}  // namespace

void join_allocation(Launch& launch, const AttemptDir& dir, int node, const std::string& own_address) {
  Variables own = platform::own_variables();
  const auto name = own.find("SLURMD_NODENAME");
  platform::replace_file(
      dir.card(node), encode(NodeCard{name == own.end() ? own_address : name->second, own_address, driver_version()}));

  describe_ranks_as_tasks(launch, node, own);
  launch.variables.merge(own);
  add_to_path(launch.cluster_programs, launch.variables);
}

}  // namespace meshci::agent
