#include "server/report/incident_text.h"

#include <map>

#include <fmt/core.h>

#include "common/core/words.h"
#include "server/report/diagnosis_text.h"
#include "server/report/phrases.h"

namespace meshci::report {
namespace {

std::string recovery_text(const Recovery& recovery) {
  switch (recovery.kind) {
    case RecoveryKind::commits:
      return recovery.fixed_by ? "by " + culprit_text(*recovery.fixed_by)
                               : "by a commit in " + range_text(recovery.from, recovery.to);
    case RecoveryKind::same_commit:
      return fmt::format("by no commit: {} both failed and passed", range_text(recovery.from, recovery.from));
    case RecoveryKind::infrastructure:
      return "by no commit: the fault was the cluster's";
    case RecoveryKind::uncommitted:
      return "with changes that were not committed";
    case RecoveryKind::removed:
      break;
  }
  return fmt::format("not fixed, but gone from scope {} in {}", recovery.scope, milestone_text(recovery.to));
}

void add_retry_details(const std::vector<Retry>& retries, std::vector<Detail>& details) {
  std::map<std::pair<std::int64_t, JobStatus>, std::vector<std::string>> alike;
  for (const Retry& one : retries) alike[{one.pipeline, one.status}].push_back(one.job);
  for (const auto& [retry, jobs] : alike) {
    details.push_back(
        {"retried", fmt::format("{}: {} in pipeline {}", some_of(jobs), words_of(retry.second), retry.first)});
  }
}

}  // namespace

Detail bisect_detail(const PipelineHeader& pipeline, const Invocation& invocation, const std::string& job,
                     const Milestone& good, const Milestone& bad, const std::vector<std::string>& more) {
  const Source& source = pipeline.source;
  std::vector<std::string> words = {"bisect", near_path(source.tree)};
  if (!invocation.server.empty()) words = {"bisect", "--project", pipeline.project};
  words.insert(words.end(), {"--scope", pipeline.scope, "--job", job, "--good", good.commit.substr(0, 12), "--bad",
                             bad.commit.substr(0, 12)});
  if (!source.project_file.empty() && invocation.server.empty())
    words.insert(words.end(), {"--config", near_path(source.project_file)});
  if (!source.cluster.empty()) words.insert(words.end(), {"--cluster", source.cluster});
  words.insert(words.end(), more.begin(), more.end());
  return {"bisect", invocation.command(words), true};
}

std::vector<Detail> progress_details(const Incident& incident, const PipelineHeader& pipeline,
                                     const Invocation& invocation) {
  std::vector<Detail> details;
  for (const Recovery& one : incident.recoveries) {
    const bool is_of_all = incident.fixed && incident.recoveries.size() == 1;
    details.push_back({one.kind == RecoveryKind::removed ? "removed" : "fixed",
                       (is_of_all ? "" : some_of(one.jobs) + ": ") + recovery_text(one)});
    if (one.kind != RecoveryKind::commits || one.fixed_by) continue;
    // A branch's incidents span its scopes.
    PipelineHeader in_scope = pipeline;
    in_scope.scope = one.scope;
    details.push_back(bisect_detail(in_scope, invocation, one.jobs.front(), one.to, one.from));
  }
  add_retry_details(incident.retries, details);
  return details;
}

std::string incidents_text(const std::vector<Incident>& incidents, const PipelineHeader& pipeline,
                           const Invocation& invocation, Style style) {
  std::string text;
  for (const Incident& incident : incidents) {
    Labelled lines(style);
    lines.add("jobs", some_of(incident.fixed ? incident.jobs : incident.failing));
    if (!incident.owners.empty()) lines.add("owners", some_of(incident.owners));
    lines.add_incident(incident);
    for (const Detail& one : progress_details(incident, pipeline, invocation)) lines.add(one.label, one.text);
    const Tone tone = incident.is_gone ? Tone::warning : incident.fixed ? Tone::good : Tone::bad;
    text += fmt::format("{} {}\n{}\n", style.paint(tone, standing_text(incident) + ":"),
                        style.paint(Tone::strong, title_of(incident)), lines.text());
  }
  return text;
}

std::string uncovered_text(const std::vector<std::string>& jobs, Style style) {
  if (jobs.empty()) return "";
  const std::string line =
      fmt::format("Not covered, and failing in the same way: {}. Give the command again with --also '*' to cover them.",
                  some_of(jobs));
  return "\n" + style.paint(Tone::warning, line) + "\n";
}

}  // namespace meshci::report
