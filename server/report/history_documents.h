#pragma once

// The documents of diagnoses, of what is learnt across pipelines, and of what people do about failures.

#include "common/core/diagnosis.h"
#include "common/core/diff.h"
#include "server/report/documents.h"
#include "store/history/job_history.h"

namespace meshci::report {

struct TriagedJob {
  std::string file;  // The one that holds the cause.
  std::vector<std::string> files;
  Diagnosis diagnosis;
};

struct TriagedFiles {
  std::vector<TriagedJob> results;
  std::vector<InputError> errors;
};

struct RetriagedList : List<"attempts", Retriaged> {};
struct IncidentList : List<"incidents", Incident> {};
struct ShiftList : List<"changes", Shift> {};
struct FlakyList : List<"flaky", FlakyJob> {};
struct AcceptanceList : List<"acceptances", Acceptance> {};

// The service writes in no tree. The golden files go back to the caller, to be committed.
struct AcceptedFiles {
  AcceptanceList list;
  std::map<std::string, std::string> files;  // Their contents, by path.
};

struct ComparisonDocument {
  std::vector<Finding> findings;
};

struct HistoryDocument {
  history::JobHistory history;
};

struct DiffDocument {
  Diff diff;
};

struct QuarantineList {
  std::vector<Quarantine> quarantines;
  Time now;
};
struct QuarantinePage : Page<QuarantineList> {};

struct BisectionDocument {
  Bisection bisection;
};
struct BisectionList {
  std::vector<Bisection> bisections;
};
struct BisectionPage : Page<BisectionList> {};

}  // namespace meshci::report
