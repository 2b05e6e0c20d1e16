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
  Time time;  // It is known only in a pipeline.
  std::int64_t steps = 0;
  std::int64_t ordinary_lines = 0;  // These are the lines that are not part of any error.
};

// A piece of evidence about a failure: a message, an exception with its chain, or the end of a process.
struct Clue {
  // A line that no rule knows is `vague`, and an exception that none knows is a `cause` of category code_error.
  const Rule* rule = nullptr;
  Role role = Role::cause;
  Category category = Category::code_error;
  Origin origin;
  Mark first;
  Mark last;  // Where it was last repeated.

  std::string message;
  std::string gist;  // The part of `message` that the rule matched.
  std::vector<Evidence> evidence;
  std::optional<Frame> frame;
  std::string frames;
  std::optional<SourceLine> top;
  std::optional<std::int64_t> after_step;

  bool fatal = false;  // It is known to have ended a process.
  bool in_thread = false;
  std::int64_t own_lines = 0;      // How many ordinary lines its process had printed.
  std::optional<int> stated_rank;  // The rank that the message itself gives for its process.
  std::vector<int> blamed;         // The ranks that the message names as being at fault.
  std::string blamed_host;

  ExitStatus exit;       // It is set for Role::exit.
  bool stopped = false;  // A launcher, Slurm or meshci had told the process to end.
  bool is_task = false;  // The process is one of srun's tasks, which may be a launcher.

  bool has_traceback() const { return !frames.empty(); }
  bool is_known() const { return role == Role::cause && (rule != nullptr || category != Category::code_error); }
  // It is known, and says more than that the process crashed.
  bool is_specific() const { return is_known() && category != Category::crash; }
  bool is_external(Category which) const { return role == Role::external && category == which; }
  bool tells_of_sigkill() const { return rule != nullptr && rule->tells_of_sigkill; }
  bool is_failed_exit() const { return role == Role::exit && !exit.ok() && !stopped; }
  bool is_timeout() const { return role == Role::symptom && category == Category::watchdog_timeout; }
  // It is a timeout that each waiting rank reports for itself, so that the ranks which do not are suspects.
  bool is_collective_timeout() const { return is_timeout() && !speaks_for_all(); }
  bool speaks_for_all() const { return rule != nullptr && rule->speaks_for_all; }
  // It is an exception's name with no message.
  bool is_bare() const { return message.find(' ') >= message.find_last_not_of(' '); }
  // It says that something failed, but not what.
  bool lacks_detail() const { return role == Role::vague && category == Category::unknown; }
  // Memory, storage or a GPU failed. Other errors that are printed near such a clue follow from it.
  bool is_resource_fault() const;
  // A shell reports a child's death by a signal as 128 plus its number.
  int exit_signal() const { return exit.signal != 0 ? exit.signal : exit.code - 128; }
  // Returns the signal that killed its process, or 0. Signals that only ask a process to end do not count.
  int fatal_signal() const;
};

// Parses a list such as "1-3,7" or "2, 5". The result is of limited size, whatever the ranges claim.
std::vector<int> numbers_in(std::string_view list);

}  // namespace meshci::triage
