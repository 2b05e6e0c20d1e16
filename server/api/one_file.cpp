#include "server/api/one_file.h"

#include <fmt/format.h>

#include "common/core/text.h"
#include "common/logs/text.h"
#include "common/platform/clock.h"
#include "server/api/log_reader.h"
#include "server/operations/suspects.h"
#include "server/report/curves.h"
#include "server/report/history_documents.h"
#include "server/report/morning.h"
#include "server/report/overview.h"
#include "server/report/ranks.h"
#include "store/history/morning.h"
#include "store/history/review.h"
#include "web/page.h"

namespace meshci::api {
namespace {

constexpr int kPoints = 200;
constexpr int kAroundEvidence = 60;
constexpr int kAroundOthers = 10;
constexpr int kEndOfFailure = 100;
constexpr int kEndOfPass = 20;
constexpr std::size_t kLineBytes = 2000;

// Each range is its first and last line number.
std::set<std::pair<std::int64_t, std::int64_t>> ranges_worth_keeping(const Attempt& attempt, std::int64_t total) {
  const int end = attempt.diagnosis ? kEndOfFailure : kEndOfPass;
  std::set<std::pair<std::int64_t, std::int64_t>> ranges = {{1, kAroundOthers}, {total - end + 1, total}};
  if (!attempt.diagnosis) return ranges;
  for (const Evidence& one : attempt.diagnosis->evidence)
    ranges.emplace(one.line - kAroundEvidence, one.line + kAroundEvidence);
  for (const Symptom& one : attempt.diagnosis->set_aside)
    ranges.emplace(one.line - kAroundOthers, one.line + kAroundOthers);
  return ranges;
}

report::LogPage excerpt_of(const store::Store& store, const Attempt& attempt) {
  const LogReader reader{attempt.id, attempt.key};
  const std::int64_t total = reader.total_lines(store);
  report::LogPage page{attempt.number, total};
  std::int64_t from = 1;
  try {
    for (const auto& range : ranges_worth_keeping(attempt, total)) {
      const std::int64_t last = std::min(range.second, total);
      const auto take = [&](const logs::Line& line) {
        page.lines.emplace_back(report::log_line(line)).text = logs::shortened(line.text, kLineBytes);
        return line.number < last;
      };
      from = std::max(from, range.first);
      for (bool has_more = true; has_more && from <= last;) has_more = reader.read(store, from, take);
    }
  } catch (const EnvironmentError&) {  // NOLINT(bugprone-empty-catch): the page shows which lines it lacks.
  }
  return page;
}

// The ranges of commits that the page asks for, by the paths of their routes. The report carries its own.
std::map<std::string, report::CommitsDocument> ranges_in(const store::Store& store, const Morning& morning,
                                                         const Review& review) {
  std::map<std::string, report::CommitsDocument> ranges;
  operations::SuspectFinder finder(store);
  const auto add = [&](std::int64_t from, std::int64_t to, const std::vector<std::string>& jobs) {
    std::string path = fmt::format("pipelines/{}/commits?since={}", to, from);
    for (const std::string& job : jobs) path += "&job=" + job;
    ranges[path] = {finder.between(from, to, jobs)};
  };
  for (const Incident& one : review.incidents) {
    if (one.last_good) add(one.last_good->pipeline, one.first.pipeline, one.jobs);
  }
  for (const MorningIncident& one : morning.fixed) {
    for (const Recovery& recovery : one.incident.recoveries) {
      if (recovery.kind == RecoveryKind::commits) add(recovery.from.pipeline, recovery.to.pipeline, recovery.jobs);
    }
  }
  for (const Job& job : morning.pipeline.jobs) {
    if (const auto contrast = review.contrasts.find(job.id); contrast != review.contrasts.end())
      add(contrast->second.since.pipeline, morning.pipeline.id, {job.plan.name});
  }
  return ranges;
}

// A quarantine's owner need not have a job.
std::set<std::string> owners_in(const Morning& morning) {
  std::set<std::string> owners;
  for (const Job& job : morning.pipeline.jobs) owners.insert(job.plan.owner);
  for (const auto* list : {&morning.ready_to_enable, &morning.expiring}) {
    for (const QuarantinedJob& one : *list) owners.insert(one.owner);
  }
  owners.erase("");
  return owners;
}

// The count of earlier regressions is everyone's, and finding each owner's would read the history again.
Morning part_of(const std::string& owner, Morning morning) {
  history::keep_only_owner(owner, morning);
  morning.earlier_regressions = 0;
  return morning;
}

}  // namespace

std::string one_file(const store::Store& store, const Pipeline& pipeline) {
  const Review review = history::review_of(store, pipeline);
  const std::string root = fmt::format("pipelines/{}", pipeline.id);
  // The documents that the page would ask for, by their paths, which are not percent-encoded.
  std::string answers;
  const auto add = [&](const std::string& path, const auto& document) {
    answers +=
        (answers.empty() ? "" : ",\n") + encode(path) + ":" + report::to_json(document, report::Layout::one_line);
  };
  add(root, report::PipelineDocument{pipeline, review});
  add(root + "/summary", report::pipeline_summary(store, pipeline.id));
  const Morning morning = operations::morning_report(store, pipeline, std::nullopt);
  add(root + "/report", report::ReportDocument{morning});
  for (const std::string& owner : owners_in(morning))
    add(fmt::format("{}/report?owner={}", root, owner), report::ReportDocument{part_of(owner, morning)});
  add(root + "/incidents", report::IncidentList{review.incidents});
  for (const auto& [path, commits] : ranges_in(store, morning, review)) add(path, commits);
  for (const Job& job : pipeline.jobs) {
    const std::string path = root + "/jobs/" + job.plan.name;
    add(path, report::job_detail(pipeline, job, review));
    for (const Attempt& attempt : job.attempts) {
      const auto of = [&](const char* what) { return fmt::format("{}/{}?attempt={}", path, what, attempt.number); };
      add(of("ranks"), report::ranks_document(store, job.plan, attempt));
      add(of("curves"), report::curves_document(store, pipeline, job, attempt, kPoints));
      if (!pipeline.logs_removed) add(of("log"), excerpt_of(store, attempt));
    }
  }
  // The page counts the times of what had not ended up to this one, and not up to the time at which it is read.
  const std::string running_at = pipeline.ended() ? "null" : encode(to_iso8601(platform::now()));
  // In JSON a `<` can stand only inside a string. With none, nothing can end the element that holds this.
  return web::page_with(fmt::format(R"({{"pipeline":{},"running_at":{},"answers":{{{}}}}})", pipeline.id, running_at,
                                    replace_all(answers, "<", "\\u003c")));
}

}  // namespace meshci::api
