#pragma once

// The stage that reads a log, once and in bounded memory, and keeps its clues.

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

struct Transcript {
  std::vector<Clue> clues;    // In the log's order.
  bool lost_reports = false;  // Some ranks complained of their peers, and there was no room for it.
  Roster roster;
  Progress progress;
  Mark end;
  std::optional<Mark> success;  // The last line that said so.
  std::string program;
  Settings settings;  // Those that the job printed and that bear on memory.
};

class Scanner {
 public:
  // For a log that comes alone.
  explicit Scanner(const RuleBook& rules) : Scanner(rules, Roster(), {}) {}
  // For an attempt's. A node's lines after its `stopped_at` are teardown, and say nothing of the cause.
  Scanner(const RuleBook& rules, Roster roster, std::map<int, Time> stopped_at);

  void add(const logs::Line& line);
  // For what meshci saw itself. The clue is placed after the lines so far.
  void add(Clue clue, Time time);

  // These let the bulk of a long log go unread: see skim.h.
  bool is_attentive() const { return mark_.line < attentive_until_.line && mark_.steps < attentive_until_.steps; }
  bool is_of_interest(std::string_view text) const;
  bool loss_is_non_finite() const { return progress_.is_non_finite(); }
  void skip(std::int64_t lines);

  Transcript finish() &&;

 private:
  struct Speaker {
    TracebackReader tracebacks;
    std::optional<Clue> exception;  // Its message or its chain may go on.
    std::int64_t lines = 0;
    std::array<Evidence, 3> last_lines;
  };

  void add_segment(const Origin& outer, std::string_view text);
  Speaker& speaker_of(const Origin& origin);
  void add_exception(Speaker& speaker, const Unprefixed& line);
  bool add_sequel(Speaker& speaker, std::string_view text, const Unprefixed& line);
  bool add_message(std::string_view text, const Unprefixed& line);
  void add_ordinary(Speaker& speaker, const Unprefixed& line);
  void add_exits(const Match& match, const Origin& printer, std::string_view message);
  void add_exit(Clue exit);
  Clue clue_of(const std::optional<Match>& match, const Origin& origin, std::string_view message) const;
  void close_exception(Speaker& speaker);
  void attend();

  const RuleBook& rules_;
  Roster roster_;
  std::map<int, Time> stopped_at_;
  Progress progress_;
  TorchrunReader torchrun_;
  ClueList clues_;
  std::map<Origin, Speaker> speakers_;
  Settings settings_;
  Mark mark_;
  std::optional<Mark> success_;
  std::optional<Mark> stopping_since_;  // When srun last began to stop its tasks.
  Mark attentive_until_;
};

}  // namespace meshci::triage
