#pragma once

// How each rank of an attempt ended, and in what order.

#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/core/pipeline.h"
#include "server/report/documents.h"
#include "store/sql/store.h"

namespace meshci::report {

enum class Fate { waiting, running, passed, at_fault, failed, stopped, lost };
constexpr auto names_of(Fate) {
  return name_list("waiting", "running", "passed", "at_fault", "failed", "stopped", "lost");
}

struct RankEnd {
  int rank = 0;
  Fate fate = Fate::waiting;
  std::optional<ExitStatus> exit;
  bool is_nodes_exit = false;     // `exit` is the launcher's, which hid the rank's own.
  std::optional<double> after_s;  // Since the first exit that was not clean, by the nodes' own clocks.
  std::int64_t line = 0;          // The line of the log that reports the exit.
  std::optional<RankState> state;
  std::optional<double> peak_allocated_gib;
};

// By global rank. `events` are in order of time.
std::vector<RankEnd> rank_ends(const JobPlan& plan, const Attempt& attempt, const std::vector<Event>& events);

struct NodeRanks {
  int node = 0;
  std::optional<std::string> host;
  std::vector<RankEnd> ranks;
};

struct RanksDocument : List<"nodes", NodeRanks> {};
RanksDocument ranks_document(const store::Store& store, const JobPlan& plan, const Attempt& attempt);

}  // namespace meshci::report
