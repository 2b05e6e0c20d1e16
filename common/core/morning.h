#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/history.h"

namespace meshci {

struct MorningIncident {
  Incident incident;
  std::optional<Contrast> contrast;  // What changed for its first job.
  bool is_flaky = false;
  bool is_excused = false;           // None of its jobs turned the pipeline red.
  std::optional<Suspects> suspects;  // From its last good run to its first failure.
};

// The findings of a job that passed, or the problems of one that was blocked.
struct JobRemark {
  std::string job;
  std::string owner;
  std::vector<std::string> messages;
  std::optional<Contrast> contrast;
};

// A job that is in quarantine, or that its authors have turned off.
struct QuarantinedJob {
  std::string job;
  std::string owner;
  std::string reason;
  std::optional<Quarantine> quarantine;
  int passes = 0;  // In a row, up to now.
  int passes_needed = 0;
};

// What one pipeline changed, for those who read it the next day.
struct Morning {
  Pipeline pipeline;
  std::vector<MorningIncident> is_new;
  std::vector<MorningIncident> still_failing;
  std::vector<MorningIncident> fixed;
  std::vector<JobRemark> blocked;
  std::vector<JobRemark> differing;  // Passed, but differ from their golden files or last good runs.
  std::vector<JobRemark> low_headroom;
  std::vector<Shift> regressed;  // This list and the next three hold new shifts, and current suspects.
  std::vector<Shift> improved;
  std::vector<Shift> suspect;
  std::vector<Shift> drifting;
  int earlier_regressions = 0;  // Confirmed on earlier nights, and not undone.
  std::vector<FlakyJob> flaky;
  std::vector<QuarantinedJob> ready_to_enable;
  // Quarantines that end within three days, or have ended on a job that still fails.
  std::vector<QuarantinedJob> expiring;
  std::optional<std::string>
      owner;  // If it has only what is theirs. The pipeline's jobs and status are then theirs too.
};

}  // namespace meshci
