#pragma once

// The first stage of triage: it reads a log once, and keeps a fixed amount for each process.

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/diagnosis.h"
#include "core/event.h"
#include "core/step.h"
#include "logs/lines.h"
#include "triage/rules.h"
#include "triage/torchrun.h"
#include "triage/tracebacks.h"

namespace meshci::triage {

// A rank, or a node's own process along with whatever its ranks print that cannot be told apart.
struct Speaker {
  int node = 0;
  std::optional<int> rank;

  auto operator<=>(const Speaker&) const = default;
};

// A sign of trouble in the log.
struct Clue {
  const Rule* rule = nullptr;  // Null for an exception that no rule knows.
  Time time;
  std::string summary;
  std::vector<Evidence> evidence;
  std::int64_t lines_before = 0;  // The speaker's ordinary lines so far.
  std::int64_t steps_before = 0;  // The whole job's steps so far.
  bool has_traceback = false;
  bool own_step_followed = false;
  std::vector<int> named_ranks;  // Those that the line itself blames, ascending.
};

struct Exit {
  ExitStatus status;
  bool stopped = false;  // By meshci or by torchrun.
  Time time;
  Evidence evidence;
};

// What one speaker has said. Two steps wipe its clues: a rank that goes on training has survived them.
struct Testimony {
  std::optional<Clue> cause;      // The latest.
  std::optional<Clue> timeout;    // The first.
  std::optional<Clue> lost_peer;  // The first since `cause`.
  std::optional<Exit> exit;       // Here, only as torchrun reported it.

  std::optional<Clue> non_finite_loss;  // The first.
  std::int64_t first_non_finite_step = 0;
  std::int64_t last_step = 0;
  bool printed_loss = false;

  std::int64_t lines = 0;  // Those that are no part of a clue.
  std::array<Evidence, 3> last_lines;
};

struct Transcript {
  std::map<Speaker, Testimony> speakers;
  std::map<std::int64_t, std::string> notes;  // meshci's own lines, by number.
  std::int64_t steps = 0;                     // How often the step number has gone up.
  std::optional<Evidence> last_step;
  Time last_step_at;

  // One more step may have been under way. Two mean that the job went on.
  bool went_on_after(const Clue& clue) const { return steps - clue.steps_before >= 2; }
};

class Scanner {
 public:
  // Lines after `stopped_at` are teardown, and say nothing of the cause.
  Scanner(const RuleBook& rules, int world_size, std::optional<Time> stopped_at);

  void add(const logs::Line& line);
  const Transcript& transcript() const { return transcript_; }

 private:
  void add_segment(const logs::Line& line, const std::string& text);
  void add_step(const logs::Line& line, const std::string& text, const Step& step, Testimony& testimony);
  void add_torchrun_line(const logs::Line& line, std::string_view text);

  const RuleBook& rules_;
  int world_size_;
  std::optional<Time> stopped_at_;
  Transcript transcript_;
  std::map<Speaker, TracebackReader> tracebacks_;
  std::map<int, TorchrunReader> torchruns_;  // By node.
  std::int64_t highest_step_ = -1;
};

}  // namespace meshci::triage
