#include "server/report/pipeline_documents.h"

#include "server/report/document_codec.h"
#include "server/report/matrix.h"
#include "server/report/pipeline_text.h"
#include "server/report/selection_text.h"

namespace meshci::report {
namespace {

std::optional<DiagnosisDocument> diagnosis_document(const Attempt& attempt) {
  return attempt.diagnosis ? std::optional(DiagnosisDocument{*attempt.diagnosis}) : std::nullopt;
}

std::optional<double> seconds_in_queue(const Attempt& attempt) {
  if (!attempt.started_at) return std::nullopt;
  return std::chrono::duration<double>(*attempt.started_at - attempt.created_at).count();
}

ReviewedJob reviewed(const Job& job, const Review& review) {
  const auto contrast = review.contrasts.find(job.id);
  const auto retry = std::ranges::find(review.retries, job.plan.name, &Retry::job);
  return {job, contrast == review.contrasts.end() ? std::nullopt : std::optional(contrast->second),
          retry == review.retries.end() ? std::nullopt : std::optional(*retry)};
}

struct SettingDocument {
  recipes::Setting setting;
};

void fields(const SettingDocument& it, auto&& field) {
  field("key", it.setting.key);
  field("value", Json::parse(it.setting.value));
  field("layer", it.setting.layer);
  field("line", unless_zero(it.setting.line));
}

struct JobOfPlan {
  JobPlan job;
};

void fields(const JobOfPlan& it, auto&& field) {
  field("name", it.job.name);
  field("status", it.job.status());
  fields(it.job, field);
  field("gpu_hours", it.job.gpu_hours());
}

// What every document of a pipeline begins with.
void pipeline_head(const PipelineHeader& it, auto&& field) {
  MESHCI_FIELDS(it, id, status, abandoned, project, scope);
  MESHCI_FIELDS(it.source, tree, commit, branch, dirty, rehearsal, purpose, bisection);
  field("variable", unless_empty(it.source.variable));
  field("trigger", it.source.trigger);
  MESHCI_FIELDS(it, logs_removed, created_at, ended_at, policy);
}

struct PhasedStep {
  Step step;
  std::optional<int> phase;  // From 1, in a job that has several.
};

void fields(const PhasedStep& it, auto&& field) {
  fields(it.step, field);
  field("phase", Omittable<int>{it.phase});
}

struct NodeSample {
  Time time;
  int node = 0;
  Sample sample;
};

void fields(const NodeSample& it, auto&& field) {
  MESHCI_FIELDS(it, time, node);
  fields(it.sample, field);
}

}  // namespace
}  // namespace meshci::report

// The core types that are not stored as JSON. A type's `fields` is found only in the type's own namespace.
namespace meshci {

void fields(const Plan& it, auto&& field) {
  std::vector<std::string> notes = report::selection_notes(it);
  if (it.has_inferred_nodes()) notes.emplace_back(kInferredCaveat);
  MESHCI_FIELDS(it, project, scope);
  field("jobs", report::each_as<report::JobOfPlan>(it.jobs));
  field("gpu_hours", it.gpu_hours(PlanStatus::ready));
  field("gpu_hours_saved", it.gpu_hours_blocked());
  field("notes", notes);
  MESHCI_FIELDS(it, skipped, selection);
  field("untested", it.selection ? it.selection->untested : std::vector<ChangedFunction>());
}

void fields(const ProbeResult& it, auto&& field) {
  MESHCI_FIELDS(it, probe, backend, passed);
  field("metrics", JsonObject<double>{it.numbers});
}

// What the step lines say keeps its meaning, whatever a probe calls its numbers.
void fields(const Metrics& it, auto&& field) {
  OtherFields<double> of_probes;
  for (const ProbeResult& result : it.probes)
    of_probes.members.insert(of_probes.members.end(), result.numbers.begin(), result.numbers.end());
  const auto last_of_probes = [&](std::string_view wanted) {
    std::optional<double> last;
    for (const auto& [name, value] : of_probes.members) last = name == wanted ? value : last;
    return last;
  };
  field("steps", it.steps);
  field("last_loss", it.last_loss ? it.last_loss : last_of_probes("last_loss"));
  field("peak_mem_gib", it.peak_mem_gib ? it.peak_mem_gib : last_of_probes("peak_mem_gib"));
  field("", of_probes);
}

void fields(const Attempt& it, auto&& field) {
  MESHCI_FIELDS(it, number, status);
  fields(it.placement, field);
  field("slurm_job_id", it.engine_job.id);
  field("slurm_state", report::unless_empty(it.engine_job.state));
  field("waiting_for", report::unless_empty(it.ended() ? "" : it.engine_job.waiting_for()));
  field("image", report::unless_empty(it.engine_job.image));
  field("driver_version", report::unless_empty(it.engine_job.driver_version));
  field("queue_time_s", report::seconds_in_queue(it));
  MESHCI_FIELDS(it, waiting_since, created_at, started_at, ended_at);
  field("diagnosis", report::diagnosis_document(it));
}

void fields(const Job& it, auto&& field) {
  const Attempt none;
  const Attempt& last = it.attempts.empty() ? none : it.attempts.back();
  field("name", it.plan.name);
  field("status", it.status);
  fields(it.plan, field);
  field("reason", report::unless_empty(it.reason));
  field("withheld", it.withheld == Withheld::no ? std::nullopt : std::optional(it.withheld));
  field("passed_on_retry", it.passed_on_retry());
  field("excused", it.excused());
  field("waiting_since", it.waiting_since);
  field("quarantines", it.quarantines);
  field("covered_by", report::covering_quarantine(it));
  field("attempts", it.attempts);
  field("diagnosis", report::diagnosis_document(last));
  MESHCI_FIELDS(last, findings, metrics);
  MESHCI_FIELDS(last.metrics, usage, probes);
}

}  // namespace meshci

namespace meshci::report {

void fields(const ExplanationDocument& it, auto&& field) {
  field("config", Json::parse(it.resolution.json));
  field("settings", each_as<SettingDocument>(it.resolution.settings));
}

void fields(const ReviewedJob& it, auto&& field) {
  fields(it.job, field);
  MESHCI_FIELDS(it, what_changed, retry);
}

void fields(const JobDetail& it, auto&& field) {
  fields(it.reviewed, field);
  field("reproduce", it.reproduce);
}

JobDetail job_detail(const PipelineHeader& pipeline, const Job& job, const Review& review) {
  return {reviewed(job, review), reproduce_command(pipeline, job)};
}

void fields(const MatrixSummary& it, auto&& field) { MESHCI_FIELDS(it, recipe, variant, failed, passed, summary); }

void fields(const PipelineDocument& it, auto&& field) {
  const Pipeline& pipeline = it.pipeline;
  std::vector<ReviewedJob> jobs;
  jobs.reserve(pipeline.jobs.size());
  for (const Job& job : pipeline.jobs) jobs.push_back(reviewed(job, it.review));
  pipeline_head(pipeline, field);
  field("gpu_hours_used", pipeline.gpu_hours_used());
  field("gpu_hours_saved", pipeline.gpu_hours_held());
  field("excluded_hosts", pipeline.exclusions);
  field("tally", tally_of(pipeline.jobs));
  field("jobs", jobs);
  MESHCI_FIELDS(pipeline, skipped, selection);
  field("incidents", it.review.incidents);
  field("matrices", matrix_summaries(pipeline));
}

void fields(const JobCounts& it, auto&& field) {
  for (const std::string_view name : names_of(JobStatus{})) {
    const auto found = it.by_status.find(from_name<JobStatus>(name).value());
    field(std::string(name).c_str(), found == it.by_status.end() ? 0 : found->second);
  }
}

void fields(const PipelineSummary& it, auto&& field) {
  pipeline_head(it.pipeline, field);
  field("excluded_hosts", it.pipeline.exclusions);
  field("chosen_cluster", unless_empty(it.pipeline.source.cluster));
  field("job_counts", it.counts);
  field("tally", it.tally);
}

void fields(const PipelineTotals& it, auto&& field) {
  pipeline_head(it.summary.pipeline, field);
  field("gpu_hours_used", it.gpu_hours_used);
  field("gpu_hours_saved", it.gpu_hours_held);
  field("excluded_hosts", it.summary.pipeline.exclusions);
  field("job_counts", it.summary.counts);
  field("tally", it.summary.tally);
}

PipelineSummary pipeline_summary(const store::Store& store, std::int64_t id) {
  PipelineSummary summary{store.pipelines.header(id).value()};
  // These are read first, so that none of them is still running in the counts.
  const std::vector<store::ExcusedJob> excused = store.overview.excused_in(summary.pipeline);
  summary.counts = {store.listings.job_counts(id)};
  summary.tally = tally_of(summary.counts.by_status, excused);
  return summary;
}

PipelineList pipeline_list(const store::Store& store, const std::vector<std::int64_t>& ids, PipelineDetail detail) {
  PipelineList list;
  list.items.reserve(ids.size());
  for (const std::int64_t id : ids) {
    if (detail == PipelineDetail::summary) {
      list.items.emplace_back(pipeline_summary(store, id));
      continue;
    }
    const Pipeline whole = store.pipelines.find(id).value();
    list.items.emplace_back(
        PipelineTotals{pipeline_summary(store, id), whole.gpu_hours_used(), whole.gpu_hours_held()});
  }
  return list;
}

void fields(const StepList& it, auto&& field) {
  std::vector<PhasedStep> steps;
  for (int phase = 1; const Curve& curve : it.curves) {
    for (const Step& step : curve) steps.push_back({step, it.curves.size() > 1 ? std::optional(phase) : std::nullopt});
    ++phase;
  }
  field("steps", steps);
}

void fields(const SampleList& it, auto&& field) {
  std::vector<NodeSample> samples;
  samples.reserve(it.events.size());
  for (const Event& event : it.events) samples.push_back({event.time, event.node, std::get<Sample>(event.fact)});
  field("samples", samples);
}

void fields(const EnvironmentDocument& it, auto&& field) {
  fields(it.environment, field);
  field("image", unless_empty(it.attempt.engine_job.image));
  field("hosts", it.attempt.placement.hosts);
}

void fields(const LogLine& it, auto&& field) {
  field("line", it.number);
  MESHCI_FIELDS(it, time, node, rank);
  field("note", it.is_note);
  field("text", it.text);
}

LogLine log_line(const logs::Line& line) {
  return {line.number, line.time, line.node, line.rank, line.is_note, std::string(line.text)};
}

void fields(const LogPage& it, auto&& field) {
  MESHCI_FIELDS(it, attempt, total_lines, lines);
  field("next_cursor", cursor_text(it.next));
}

void fields(const LogEnd& it, auto&& field) { field("status", it.status); }

MESHCI_API_DOCUMENT(AttemptList);
MESHCI_API_DOCUMENT(EnvironmentDocument);
MESHCI_API_DOCUMENT(JobDetail);
MESHCI_API_DOCUMENT(JobPage);
MESHCI_API_DOCUMENT(LogPage);
MESHCI_API_DOCUMENT(PipelineDocument);
MESHCI_API_DOCUMENT(PipelinePage);
MESHCI_API_DOCUMENT(PipelineSummary);
MESHCI_API_DOCUMENT(Plan);
MESHCI_API_DOCUMENT(SampleList);
MESHCI_API_DOCUMENT(StepList);
MESHCI_DOCUMENT(ExplanationDocument);
MESHCI_DOCUMENT(LogEnd);
MESHCI_DOCUMENT(LogLine);
MESHCI_DOCUMENT(PipelineList);
MESHCI_DOCUMENT(WrittenFiles);

}  // namespace meshci::report
