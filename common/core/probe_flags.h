#pragma once

// Which flags each probe takes. meshci-probe builds its command line from this, and `plan` checks ci.probe against it.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

inline constexpr auto kProbes = name_list("ep-parity", "kl", "memory", "train", "collectives");

// The flags have no leading dashes. The set is empty if there is no such probe.
inline std::set<std::string> flags_of_probe(std::string_view probe) {
  struct Row {
    std::vector<std::string_view> probes;
    std::vector<std::string> flags;
  };
  static const std::vector<Row> table = {
      {{kProbes.begin(), kProbes.end()}, {"backend", "timeout", "start-timeout", "json"}},
      {{"ep-parity"}, {"dtype", "inject", "inject-rank", "dump", "write-inputs", "inputs", "candidate"}},
      {{"kl"}, {"reference", "candidate", "threshold", "min-prefix", "inject"}},
      {{"memory"}, {"budget-gib", "loss", "attention", "reshard", "no-reshard", "ranks", "model", "sequence"}},
      {{"memory"}, {"vocabulary", "width", "layers", "heads", "kv-heads", "head-size", "inner", "experts", "top-k"}},
      {{"memory", "train"}, {"dtype", "config", "recompute", "no-recompute", "strategy"}},
      {{"memory", "train"},
       {"dp", "dp-replicate", "tp", "cp", "pp", "ep", "global-batch", "local-batch", "microbatch"}},
      {{"train"}, {"steps", "inject", "inject-rank", "inject-step"}},
      {{"collectives"}, {"mib", "iterations", "min-busbw-gbps", "inject", "inject-rank"}},
  };
  std::set<std::string> flags;
  for (const Row& row : table) {
    if (std::ranges::count(row.probes, probe) > 0) flags.insert(row.flags.begin(), row.flags.end());
  }
  return flags;
}

}  // namespace meshci
