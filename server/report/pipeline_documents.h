#pragma once

// The documents of recipes, plans, pipelines, jobs and attempts. Plan and Job are documents as they are.

#include <variant>

#include "common/core/event.h"
#include "common/core/history.h"
#include "common/logs/lines.h"
#include "recipes/resolution.h"
#include "server/report/documents.h"
#include "server/report/tally.h"
#include "store/sql/store.h"

namespace meshci::report {

// What `meshci init` wrote.
struct WrittenFiles : List<"written", std::string> {};

// A job's configuration, and where each of its settings came from.
struct ExplanationDocument {
  recipes::Resolution resolution;
};

// A pipeline with all its jobs.
struct PipelineDocument {
  Pipeline pipeline;
  Review review;
};

struct JobCounts {
  std::map<JobStatus, int> by_status;
};

// A pipeline with its jobs only counted, which costs little however many it has.
struct PipelineSummary {
  PipelineHeader pipeline;
  JobCounts counts;
  JobTally tally;
};
PipelineSummary pipeline_summary(const store::Store& store, std::int64_t id);

// A pipeline with its jobs counted and their GPU-hours added up, for which all of them are read.
struct PipelineTotals {
  PipelineSummary summary;
  double gpu_hours_used = 0;
  double gpu_hours_held = 0;
};

enum class PipelineDetail { summary, totals };
struct PipelineList : List<"pipelines", std::variant<PipelineSummary, PipelineTotals>> {};
struct PipelinePage : Page<PipelineList> {};
PipelineList pipeline_list(const store::Store& store, const std::vector<std::int64_t>& ids, PipelineDetail detail);

// A job with what has changed since its last good run, and with its latest retry if it did not pass.
struct ReviewedJob {
  Job job;
  std::optional<Contrast> what_changed;
  std::optional<Retry> retry;
};

// One job that is asked for by itself.
struct JobDetail {
  ReviewedJob reviewed;
  std::string reproduce;  // A command.
};
JobDetail job_detail(const PipelineHeader& pipeline, const Job& job, const Review& review);

struct JobPage : Page<List<"jobs", Job>> {};
struct AttemptList : List<"attempts", Attempt> {};

struct StepList {
  Curves curves;
};

struct SampleList {
  std::vector<Event> events;  // Each holds a Sample.
};

struct EnvironmentDocument {
  Attempt attempt;
  Environment environment;
};

// Unlike a logs::Line, it owns its text.
struct LogLine {
  std::int64_t number = 0;
  Time time;
  int node = 0;
  std::optional<int> rank;
  bool is_note = false;
  std::string text;
};
LogLine log_line(const logs::Line& line);

struct LogPage {
  int attempt = 1;
  std::int64_t total_lines = 0;
  std::vector<LogLine> lines;
  Cursor next;
};

// The last event of a live log.
struct LogEnd {
  JobStatus status = JobStatus::passed;
};

}  // namespace meshci::report
