#include "server/report/issue_text.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/words.h"
#include "common/logs/text.h"
#include "server/report/diagnosis_text.h"
#include "server/report/outline.h"
#include "server/report/phrases.h"

namespace meshci::report {
namespace {

// GitLab takes a title of 255 characters, and each may gain a word joiner. GitHub takes a text of 65,536.
constexpr std::size_t kTitleBytes = 120;
constexpr std::size_t kFactBytes = 600;
constexpr std::size_t kCommandBytes = 2000;
constexpr std::size_t kMostEvidence = 12;

std::string cut_code(const std::string& text) { return markdown_code(logs::shortened(text, kFactBytes)); }

std::string fact_lines(const std::vector<Detail>& details, bool of_commands) {
  std::string text;
  for (Detail detail : details) {
    // This leaves out the link to the issue itself, which has no text.
    if (detail.is_command != of_commands || detail.text.empty()) continue;
    detail.text = logs::shortened(detail.text, of_commands ? kCommandBytes : kFactBytes);
    text += fmt::format("- **{}**: {}\n", detail.label, detail_markdown(detail));
  }
  return text;
}

std::string evidence_section(const Job& job) {
  std::string text;
  const std::vector<Evidence>& evidence = job.diagnosis()->evidence;
  for (std::size_t index = 0; index < std::min(evidence.size(), kMostEvidence); ++index) {
    const auto& [line, words] = evidence[index];
    text += fmt::format("- {}{}\n", line > 0 ? fmt::format("line {}: ", line) : "", cut_code(words));
  }
  return text.empty() ? "" : fmt::format("\n### Evidence\n\nFrom {}:\n\n{}", cut_code(job.plan.name), text);
}

std::string where_text(const Pipeline& pipeline) { return milestone_text({pipeline.id, pipeline.source.commit}); }

}  // namespace

std::string issue_title(const IssueSubject& subject) {
  const Incident& incident = subject.entry.incident;
  const std::string jobs = incident.jobs.size() == 1 ? incident.jobs[0] : counted(std::ssize(incident.jobs), "job");
  return title_text(logs::shortened(
      fmt::format("{} failing on {}: {}", jobs, subject.pipeline.source.branch, incident.summary), kTitleBytes));
}

std::string issue_description(const IssueSubject& subject) {
  const auto& [pipeline, entry, invocation, dashboard] = subject;
  const Incident& incident = entry.incident;
  const Job& job = *cheapest_failure(pipeline, incident.signature);
  std::vector<Detail> details = incident_item(pipeline, entry, invocation).details;
  details.push_back({"advice", job.diagnosis()->advice});
  details.push_back(
      {"rerun", invocation.command({"retry", std::to_string(pipeline.id), "--job", job.plan.name}), true});

  std::string text =
      fmt::format("meshci found this on {}, in {}.\n\n", cut_code(pipeline.source.branch), where_text(pipeline));
  text += fmt::format("- **cause**: {}: {}\n", markdown_text(words_of(incident.category)), cut_code(incident.summary));
  text += fmt::format("- **jobs**: {}\n", cut_code(some_of(incident.jobs)));
  text += fmt::format("- **{}**: {}\n", incident.owners.size() > 1 ? "owners" : "owner",
                      incident.owners.empty() ? "nobody" : cut_code(some_of(incident.owners)));
  text += fact_lines(details, false) + evidence_section(job);
  text += fmt::format("\n### To reproduce it\n\n    {}\n\n{}",
                      logs::shown_text(logs::shortened(reproduce_command(pipeline, job), kCommandBytes)),
                      fact_lines(details, true));
  if (dashboard.empty()) return text;
  return text +
         fmt::format("\nAs it stands now: {}\n", markdown_link(fmt::format("{}/#/incidents/{}?pipeline={}", dashboard,
                                                                           incident.signature, pipeline.id)));
}

std::string returned_comment(const IssueSubject& subject) {
  return "It has come back.\n\n" + issue_description(subject);
}

std::string still_failing_comment(const Pipeline& pipeline) {
  return fmt::format("It still fails in {}, which began after this issue was closed. The issue is left closed.\n",
                     where_text(pipeline));
}

std::string culprit_comment(const Culprit& culprit, const Invocation& invocation) {
  // Both providers make a link of a commit's bare hash.
  const std::string found = culprit.author.empty() ? cut_code(culprit_text(culprit))
                                                   : fmt::format("{}, {} by {}", markdown_text(culprit.candidate),
                                                                 cut_code(culprit.subject), cut_code(culprit.author));
  return fmt::format("The culprit is {}. Bisection {} found it, and {} has its runs.\n", found, culprit.bisection,
                     markdown_code(invocation.command({"bisections", std::to_string(culprit.bisection)})));
}

std::string fixed_comment(const Pipeline& pipeline, const MorningIncident* entry) {
  return fmt::format("No job fails this way as of {}.\n\n{}", where_text(pipeline),
                     entry == nullptr ? "" : fact_lines(incident_item(pipeline, *entry, {}).details, false));
}

}  // namespace meshci::report
