#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

// Reads how each rank ended from the table that torchrun prints as it exits.
class TorchrunReader {
 public:
  // Returns the exit that this line completes.
  std::optional<Clue> add(const Mark& mark, const Unprefixed& line);

  // Whether the last line was part of a table.
  bool in_table() const { return in_table_; }
  // The script that the last table named.
  const std::string& program() const { return program_; }

 private:
  // One node's torchrun, or all of them where srun does not label its tasks.
  struct Launcher {
    std::set<int> signalled_pids;
    // torchrun can begin to stop its ranks half a minute before it prints the table.
    std::optional<Mark> closing_since;
    Origin entry;
  };

  std::map<std::optional<int>, Launcher> launchers_;
  std::string program_;
  bool in_table_ = false;
};

}  // namespace meshci::triage
