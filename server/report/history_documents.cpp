#include "server/report/history_documents.h"

#include "server/report/bisection_text.h"
#include "server/report/document_codec.h"
#include "server/report/history_text.h"

namespace meshci {

void fields(const Retriaged& it, auto&& field) {
  MESHCI_FIELDS(it, pipeline, job, attempt);
  field("changed", it.changed());
  field("before", report::DiagnosisDocument{it.before});
  field("diagnosis", report::DiagnosisDocument{it.after});
}

}  // namespace meshci

namespace meshci::history {

void fields(const RunFailure& it, auto&& field) { MESHCI_FIELDS(it, category, summary, excused, reached); }

void fields(const JobRun& it, auto&& field) {
  fields(it.where, field);
  field("failure", it.failure);
}

}  // namespace meshci::history

namespace meshci::report {
namespace {

struct TriagedFile {
  TriagedJob result;
};

void fields(const TriagedFile& it, auto&& field) {
  field("file", it.result.file);
  field("files", it.result.files);
  fields(DiagnosisDocument{it.result.diagnosis}, field);
}

struct HistoryPoint {
  Milestone where;
  double value = 0;
};

void fields(const HistoryPoint& it, auto&& field) {
  fields(it.where, field);
  field("value", it.value);
}

struct QuarantineWithStatus {
  Quarantine quarantine;
  Time now;
};

void fields(const QuarantineWithStatus& it, auto&& field) {
  fields(it.quarantine, field);
  field("status", it.quarantine.status_at(it.now));
}

}  // namespace

void fields(const TriagedFiles& it, auto&& field) {
  field("results", each_as<TriagedFile>(it.results));
  field("errors", it.errors);
  // Every command that exits 2 has this.
  field("error", Omittable<InputError>{it.errors.empty() ? std::nullopt : std::optional(it.errors.front())});
}

void fields(const AcceptedFiles& it, auto&& field) {
  fields(it.list, field);
  field("files", it.files);
}

void fields(const ComparisonDocument& it, auto&& field) {
  const bool has_regressed = std::ranges::count(it.findings, Severity::error, &Finding::severity) > 0;
  field("verdict", std::string(has_regressed ? "regressed" : "match"));
  field("findings", it.findings);
}

void fields(const HistoryDocument& it, auto&& field) {
  JsonObject<std::vector<HistoryPoint>> metrics;
  std::map<std::int64_t, Milestone> milestones;
  for (const history::JobRun& run : it.history.runs) milestones[run.where.pipeline] = run.where;
  for (const Series& series : it.history.series) {
    if (series.values.empty()) continue;
    auto& points = metrics.members.emplace_back(series.metric, std::vector<HistoryPoint>(series.values.size())).second;
    for (std::size_t index = 0; index < points.size(); ++index)
      points[index] = {milestones.at(series.pipelines[index]), series.values[index]};
  }
  field("metrics", metrics);
  field("runs", it.history.runs);
}

void fields(const DiffDocument& it, auto&& field) {
  fields(it.diff, field);
  field("markdown", diff_text(it.diff, Medium::markdown));
}

void fields(const QuarantineList& it, auto&& field) {
  field("quarantines", each_as<QuarantineWithStatus>(it.quarantines, it.now));
}

void fields(const BudgetNeeded& it, auto&& field) { MESHCI_FIELDS(it, to_go_on, to_finish); }

void fields(const BisectionDocument& it, auto&& field) {
  const Bisection& bisection = it.bisection;
  field("culprit", bisection.culprit ? std::optional(bisection.culprit->candidate) : std::nullopt);
  field("message", conclusion_text(bisection));
  field("budget_needed", budget_needed(bisection));
  fields(bisection, field);
}

void fields(const BisectionList& it, auto&& field) { field("bisections", each_as<BisectionDocument>(it.bisections)); }

MESHCI_API_DOCUMENT(AcceptanceList);
MESHCI_API_DOCUMENT(AcceptedFiles);
MESHCI_API_DOCUMENT(BisectionDocument);
MESHCI_API_DOCUMENT(BisectionPage);
MESHCI_API_DOCUMENT(DiffDocument);
MESHCI_API_DOCUMENT(FlakyList);
MESHCI_API_DOCUMENT(HistoryDocument);
MESHCI_API_DOCUMENT(IncidentList);
MESHCI_API_DOCUMENT(QuarantineList);
MESHCI_API_DOCUMENT(QuarantinePage);
MESHCI_API_DOCUMENT(RetriagedList);
MESHCI_API_DOCUMENT(ShiftList);
MESHCI_DOCUMENT(BisectionList);
MESHCI_DOCUMENT(ComparisonDocument);
MESHCI_DOCUMENT(TriagedFiles);

}  // namespace meshci::report
