#pragma once

// This stage reads a log once, in bounded memory, and keeps its clues.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/clue.h"
#include "analysis/triage/scan/clue_list.h"
#include "analysis/triage/scan/progress.h"
#include "analysis/triage/scan/rank_map.h"
#include "analysis/triage/scan/settings.h"
#include "analysis/triage/scan/torchrun.h"
#include "analysis/triage/scan/tracebacks.h"
#include "common/logs/lines.h"

namespace meshci::triage {

// What is known of a log file before it is read, if it is one of a job's several.
struct FileContext {
  Origin origin;                // The process that wrote it.
  std::int64_t first_line = 1;  // Each file's lines have a range of numbers to themselves.
  RankMap rank_map;             // What the earlier files have shown.
};

struct ScannedLog {
  std::vector<Clue> clues;    // They are in the log's order.
  bool lost_reports = false;  // Some ranks' reports of lost peers were dropped for lack of room.
  RankMap rank_map;
  Progress progress;
  Mark end;
  std::optional<Mark> success;  // The last line that reported success.
  std::string program;
  Settings settings;  // The settings that the job printed and that affect its use of memory.
  std::string start;  // The log's first lines, which show what frameworks it uses.

  // Returns whether the job said that it had finished, and printed no step after that.
  bool is_finished() const { return success && success->steps == end.steps; }
};

class Scanner {
 public:
  // Scans a log file by itself.
  explicit Scanner(const RuleBook& rules, FileContext file = {});
  // Scans an attempt's log. A node's lines after its `stopped_at` are teardown, and say nothing of the cause.
  Scanner(const RuleBook& rules, RankMap rank_map, std::map<int, Time> stopped_at);

  void add(const logs::Line& line);
  // Adds something that meshci saw itself. The clue is placed after the lines so far.
  void add(Clue clue, Time time);

  // These let the bulk of a long log go unread: see skim.h.
  bool needs_every_line() const { return mark_.line < read_all_until_.line && mark_.steps < read_all_until_.steps; }
  bool is_of_interest(std::string_view text) const;
  bool loss_is_non_finite() const { return progress_.is_non_finite(); }
  void skip(std::int64_t lines);

  ScannedLog finish() &&;

 private:
  struct ProcessOutput {
    TracebackReader tracebacks;
    std::optional<Clue> exception;  // The latest exception, whose message or chain may yet continue.
    std::int64_t lines = 0;
    std::array<Evidence, 3> last_lines;
  };

  void add_segment(const Origin& outer, std::string_view text);
  ProcessOutput& output_of(const Origin& origin);
  void add_exception(ProcessOutput& process, const Unprefixed& line);
  std::optional<Match> match_exception(const Exception& raised, std::string& message) const;
  bool add_continuation(ProcessOutput& process, std::string_view text, const Unprefixed& line);
  bool add_message(std::string_view text, const Unprefixed& line);
  void add_ordinary(ProcessOutput& process, const Unprefixed& line);
  void add_exits(const Match& match, const Unprefixed& line, std::string_view message);
  void add_exit(Clue exit);
  Clue clue_of(const std::optional<Match>& match, const Unprefixed& line, std::string_view message) const;
  void close_exception(ProcessOutput& process);
  void read_next_lines();

  const RuleBook& rules_;
  Origin writer_;
  RankMap rank_map_;
  std::map<int, Time> stopped_at_;
  Progress progress_;
  TorchrunReader torchrun_;
  ClueList clues_;
  std::map<Origin, ProcessOutput> processes_;
  Settings settings_;
  Mark mark_;
  std::optional<Mark> success_;
  std::optional<Mark> stopping_since_;  // When srun last began to stop its tasks.
  Mark read_all_until_;
};

// How much of a log's start ScannedLog keeps.
constexpr std::size_t kStartBytes = 256 << 10;

// exits.cpp
// Returns the exits that a rule of Role::exit found in a line. `printer` is the launcher or shell that printed it.
std::vector<Clue> exits_in(const Match& match, const Origin& printer, bool in_pipeline);

// chains.cpp: A wrapper, its inner error and the exceptions raised while handling them are one failure. These functions
// merge them into one clue, and choose which part names it.

// `next` was raised after `chain`, and Python printed the two as linked.
void join_chain(Clue& chain, Clue next, Exception::Link link);

// `next` is a later line of the same message.
void join_continuation(Clue& exception, Clue next);

// Returns whether the exception's message ends in a colon and continues on the line at `next`.
bool introduces(const Clue& exception, const Mark& next);

}  // namespace meshci::triage
