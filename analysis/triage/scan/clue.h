#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/triage/rules/rule_file.h"
#include "analysis/triage/scan/prefixes.h"
#include "analysis/triage/scan/tracebacks.h"
#include "common/core/diagnosis.h"
#include "common/core/event.h"

namespace meshci::triage {

// A place in a log, and how much the job had done by then.
struct Mark {
  std::int64_t line = 0;
  Time time;  // Known only in a pipeline.
  std::int64_t steps = 0;
  std::int64_t ordinary_lines = 0;  // Those that are no part of any trouble.
};

// A sign of trouble: a message, an exception with its chain, or the end of a process.
struct Clue {
  // A line that no rule knows is `vague`, and an exception that none knows is a `cause` of category code_error.
  const Rule* rule = nullptr;
  Role role = Role::cause;
  Category category = Category::code_error;
  Origin origin;
  Mark first;
  Mark last;  // Of its latest repeat.

  std::string message;
  std::string gist;  // The part of `message` that the rule knew.
  std::vector<Evidence> evidence;
  std::optional<Frame> frame;
  std::string frames;
  std::optional<SourceLine> top;
  std::optional<std::int64_t> after_step;

  bool fatal = false;  // A process is known to have ended by it.
  bool in_thread = false;
  std::int64_t own_lines = 0;      // How many ordinary lines its process had printed.
  std::optional<int> stated_rank;  // Its process's, by the message itself.
  std::vector<int> blamed;         // The ranks that the message accuses.
  std::string blamed_host;

  ExitStatus exit;       // For Role::exit.
  bool stopped = false;  // A launcher, Slurm or meshci had told the process to end.
  bool is_task = false;  // It is one of srun's, which may be a launcher.

  bool has_traceback() const { return !frames.empty(); }
  bool is_known() const { return role == Role::cause && (rule != nullptr || category != Category::code_error); }
  bool is_failed_exit() const { return role == Role::exit && !exit.ok() && !stopped; }
  bool is_timeout() const { return role == Role::symptom && category == Category::watchdog_timeout; }
  // It says that something failed, and nothing of what.
  bool is_mute() const { return role == Role::vague && category == Category::unknown; }
  // The machine gave out. Whatever else is printed near such a clue follows from it.
  bool is_physical() const;
  // The signal that killed its process, unless it is one that asks a process to end.
  int fatal_signal() const;
};

// "1-3,7", "2, 5". At most a bounded number, whatever the text claims.
std::vector<int> numbers_in(std::string_view list);

}  // namespace meshci::triage
