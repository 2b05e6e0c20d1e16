#pragma once

// The three stages from a log's clues to its cause and its ranks.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/triage/scan/clue.h"
#include "analysis/triage/scan/scanner.h"

namespace meshci::triage {

// episode.cpp: This stage separates the errors with which a job ended, its last episode, from those that it recovered
// from.

struct Episode {
  std::vector<Clue> clues;     // They are earliest first, with ranks filled in, and empty if the job seems healthy.
  std::vector<Clue> survived;  // The clues that the job recovered from, in the same form.
};

Episode last_episode(std::vector<Clue> clues, const ScannedLog& scanned);

// Returns whether the clue shows that a process ended, by its own fault or from outside.
bool is_death(const Clue& clue);

// Returns how many ordinary lines the job printed between two clues.
inline std::int64_t lines_between(const Clue& earlier, const Clue& later) {
  return later.first.ordinary_lines - earlier.last.ordinary_lines;
}

// join_files.cpp: A job's files have no common order, so each has an episode of its own. This joins them into one.

class FileJoiner {
 public:
  explicit FileJoiner(std::size_t files) : files_(files) {}

  // Takes the file's clues. The rest of it is merged into what is known of the job.
  void add(ScannedLog file, const Origin& writer);
  // Gives up the map, for the scan of the next file to add to.
  RankMap take_rank_map() { return job_ ? std::move(job_->rank_map) : RankMap(); }
  // There must have been a file.
  std::pair<ScannedLog, Episode> finish() &&;

 private:
  struct Part {
    Origin writer;
    Episode episode;
    int precedence = 0;
    bool is_finished = false;
    std::optional<std::int64_t> last_step;
  };

  void merge(ScannedLog file);

  std::size_t files_;
  std::vector<Part> parts_;
  std::optional<ScannedLog> job_;
};

// root_cause.cpp: This stage chooses the root cause among the clues of one episode.

// Returns the clue that the others follow from, or null. `is_timed` is true in a pipeline, where clues have times.
const Clue* root_cause(const Episode& episode, bool is_timed);

// Returns whether two failures are so close that their order means nothing.
bool is_same_moment(const Clue& earlier, const Clue& later, bool is_timed);

// blame.cpp: This stage finds the ranks that the root cause belongs to.

struct Blame {
  std::vector<int> ranks;       // These are sorted, and empty if the log cannot tell.
  const Clue* shown = nullptr;  // The root cause, or the same failure on the first of `ranks`.
  std::string oddity;           // For a timeout, what that rank did that the others did not.
};

Blame blame_for(const Clue& root, const Episode& episode, const RankMap& rank_map);

// odd_collective.cpp
// Finds the one rank whose watchdog reports another collective, or another size, than all the others' do.
std::optional<Blame> odd_collective(const Episode& episode, const RankMap& rank_map);

// Returns the ranks that had exited with code 0 when their peers lost them.
std::vector<int> ranks_that_left(const Clue& lost_peer, const Episode& episode, const RankMap& rank_map);

}  // namespace meshci::triage
