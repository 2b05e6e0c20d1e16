#include "server/report/diagnosis_text.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/words.h"
#include "common/logs/text.h"
#include "server/report/phrases.h"

namespace meshci::report {
namespace {

constexpr std::size_t kMostNames = 8;
constexpr std::size_t kQuotedBytes = 300;

std::string quoted(std::int64_t line, const std::string& text, std::size_t limit) {
  return (line > 0 ? fmt::format("line {}: ", line) : "") + logs::shortened(text, limit);
}

std::string course_of(const Incident& incident) {
  std::string text = standing_text(incident);
  if (incident.status != IncidentStatus::is_new) text += ", since " + milestone_text(incident.first);
  if (incident.last.pipeline != incident.first.pipeline) text += ", last in " + milestone_text(incident.last);
  if (incident.fixed) return text + ", ended in " + milestone_text(*incident.fixed);
  return incident.last_good ? text + ", last good in " + milestone_text(*incident.last_good) : text;
}

std::string blame_text(const Diagnosis& diagnosis) {
  std::vector<std::string> ranks;
  std::ranges::transform(diagnosis.ranks, std::back_inserter(ranks), [](int rank) { return std::to_string(rank); });
  return ranks.empty() ? "the evidence names none" : some_of(ranks);
}

}  // namespace

void Labelled::add(std::string_view label, std::string_view value) {
  text_ +=
      fmt::format("  {}{}\n", style_.paint(Tone::faint, fmt::format("{:10}", label)), style_.paint(Tone::plain, value));
}

void Labelled::add_cause(const Diagnosis& diagnosis) {
  add("cause", fmt::format("{}: {}", words_of(diagnosis.category), diagnosis.summary));
}

void Labelled::add_evidence(const Diagnosis& diagnosis) {
  const char* label = "evidence";
  for (const Evidence& evidence : diagnosis.evidence)
    add(std::exchange(label, ""), quoted(evidence.line, evidence.text, kQuotedBytes));
  label = "set aside";
  for (const Symptom& symptom : diagnosis.set_aside) {
    add(std::exchange(label, ""), quoted(symptom.line, symptom.text, kQuotedBytes / 2));
    add("", fmt::format("  not {}: {}", words_of(symptom.category), symptom.reason));
  }
}

void Labelled::add_incident(const Incident& incident) {
  add("incident", course_of(incident));
  if (incident.issue) add("issue", incident.issue->url);
  if (incident.culprit) add("culprit", culprit_text(*incident.culprit));
  add("lost", fmt::format("{:.2f} GPU-hours in {}", incident.gpu_hours_lost, counted(incident.failures, "failure")));
  std::vector<std::string> settings;
  settings.reserve(incident.shared_settings.size());
  for (const auto& [key, value] : incident.shared_settings)
    settings.push_back(fmt::format("{}={}", key, logs::shortened(value, 80)));
  if (!settings.empty()) add("shared", some_of(settings) + ", which no passing job has");
}

void Labelled::add_contrast(const Review& review, const Job& job) {
  if (const auto found = review.contrasts.find(job.id); found != review.contrasts.end())
    add("changed", fmt::format("since {}: {}", milestone_text(found->second.since), contrast_text(found->second)));
}

void Labelled::add_problems(const JobPlan& job) {
  for (const Problem& problem : job.problems) {
    add(name_of(problem.severity), fmt::format("{}:{}: {}", job.recipe, problem.line, problem.message));
    add("fix", problem.fix);
  }
}

std::string some_of(const std::vector<std::string>& names) {
  if (names.size() <= kMostNames + 1) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} others", fmt::join(names.begin(), names.begin() + kMostNames, ", "),
                     names.size() - kMostNames);
}

std::string triaged_text(const std::string& file, const Diagnosis& diagnosis, Style style) {
  const bool is_well = diagnosis.category == Category::none;
  Labelled lines(style);
  lines.add_cause(diagnosis);
  if (!is_well) lines.add("rank", blame_text(diagnosis));
  if (!diagnosis.hosts.empty()) lines.add("host", some_of(diagnosis.hosts));
  lines.add_evidence(diagnosis);
  lines.add("advice", diagnosis.advice);
  if (!diagnosis.signature.empty())
    lines.add("signature", diagnosis.signature + (diagnosis.rule ? ", by rule " + *diagnosis.rule : ""));
  return style.paint(is_well ? Tone::good : Tone::strong, file) + "\n" + lines.text();
}

std::string retriaged_text(const std::vector<Retriaged>& attempts, bool dry_run, Style style) {
  std::vector<std::vector<Cell>> rows;
  for (const Retriaged& one : attempts) {
    if (!one.changed()) continue;
    rows.push_back({{std::to_string(one.pipeline)},
                    {one.job},
                    {std::to_string(one.attempt)},
                    {words_of(one.before.category)},
                    {words_of(one.after.category), Tone::strong},
                    {logs::shortened(one.after.summary, 100)}});
  }
  const std::string count =
      fmt::format("Diagnosed {} again. The category, rank or rule of {} {}.\n",
                  counted(std::ssize(attempts), "attempt"), rows.size(), dry_run ? "would change" : "changed");
  return rows.empty() ? count
                      : table({"PIPELINE", "JOB", "ATTEMPT", "WAS", "NOW", "SUMMARY"}, rows, style) + "\n" + count;
}

}  // namespace meshci::report
