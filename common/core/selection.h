#pragma once

// Which jobs a change selects, and why.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

enum class ReasonKind {
  function,        // The job ran a function that has changed.
  import,          // It imported a file, and what runs at that import has changed.
  file,            // It opened the file or listed its folder, or its command or recipe names it.
  recipe,          // It is planned from the file.
  unknown_change,  // No record can say which jobs the file affects.
  no_record,       // What the job runs is not known.
  needed,          // A job that is selected must follow it.
};
constexpr auto names_of(ReasonKind) {
  return name_list("function", "import", "file", "recipe", "unknown_change", "no_record", "needed");
}

struct SelectionReason {
  ReasonKind kind = ReasonKind::no_record;
  std::optional<std::string> file;
  std::optional<std::string> function;
  std::string message;  // All of it, in words.
};

// Why a change selected one job.
struct JobChoice {
  std::vector<SelectionReason> reasons;  // The first few. There is at least one.
  std::int64_t more_reasons = 0;
  // It is one of the cheapest jobs that between them run all the changed code, which have first call on a budget.
  bool is_in_cover = false;
};

struct ChangedFunction {
  std::string file;
  std::string function;

  auto operator<=>(const ChangedFunction&) const = default;
};

// What a change makes of a scope, beside the jobs that it selects.
struct Selection {
  std::string base;                     // The commit that the change is compared with.
  std::optional<std::string> branch;    // Whose records were used.
  std::vector<std::string> unaffected;  // The jobs that are not selected.
  double gpu_hours_unaffected = 0;      // At their time limits.
  // The functions that no record has. They are untested only if no job is unknown, and else possibly untested.
  std::vector<ChangedFunction> untested;
  std::vector<ChangedFunction> possibly_untested;
  std::vector<std::string> unknown;   // The jobs that may run more than a record says.
  std::optional<double> budget;       // In GPU-hours.
  std::vector<std::string> left_out;  // The selected jobs that do not fit it, if each job runs to its time limit.
};

}  // namespace meshci
