#pragma once

// These are the entry points of triage. docs/architecture.md describes its stages.

#include <optional>
#include <string>
#include <vector>

#include "analysis/triage/cause/stages.h"
#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/attempt_facts.h"
#include "analysis/triage/scan/skim.h"
#include "common/core/diagnosis.h"
#include "common/core/finding.h"

namespace meshci::triage {

// Diagnoses a log file by itself, which may be a healthy job's.
Diagnosis diagnose(const ByteSource& log, const RuleBook& rules, SkimSizes sizes = {});

// Diagnoses a job that wrote several files, which are given one by one.
class JobDiagnoser {
 public:
  // `writers` has, for each file, what its name says of the process that wrote it.
  JobDiagnoser(std::vector<Origin> writers, const RuleBook& rules);

  // A file that cannot be read is left out by giving no source.
  void add(const ByteSource& log);

  struct Located {
    Diagnosis diagnosis;
    std::size_t file = 0;  // The one that holds the cause.
  };
  // Evidence from any other file begins with that file's name. Returns nothing if no file was read.
  std::optional<Located> finish(const std::vector<std::string>& names) &&;

 private:
  std::vector<Origin> writers_;
  const RuleBook& rules_;
  FileJoiner joiner_;
  std::size_t added_ = 0;
  std::optional<std::size_t> first_read_;
};

// Diagnoses an attempt that is known to have failed.
Diagnosis diagnose(const AttemptFacts& facts, const LogSource& log, const RuleBook& rules = RuleBook::built_in());

// Adds the signature to a diagnosis from FlightRecorder.
Diagnosis with_signature(Diagnosis from_dumps);

// Diagnoses a job that exited 0 but failed a comparison. The signature depends on the job and the kinds of its errors.
Diagnosis diagnose_findings(const std::vector<Finding>& findings, std::string_view job, const RuleBook& rules);

}  // namespace meshci::triage
