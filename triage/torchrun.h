#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "core/event.h"

namespace meshci::triage {

// Reads how each rank ended from the table that one torchrun closes with. The agent sees only torchrun's own exit.
class TorchrunReader {
 public:
  struct Entry {
    int rank = 0;
    ExitStatus status;
    bool stopped = false;  // By torchrun, after another rank had failed.
    Time time;             // When torchrun noticed the failure, which can be half a minute before it prints the table.
  };

  // Returns the entry that this line completes. `text` is without prefixes.
  std::optional<Entry> add(Time time, std::string_view text);

 private:
  std::optional<Time> closing_since_;
  std::optional<int> rank_;
  std::set<int> signalled_pids_;
};

}  // namespace meshci::triage
