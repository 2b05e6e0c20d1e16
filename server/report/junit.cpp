#include "server/report/junit.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "common/core/text.h"
#include "common/logs/text.h"
#include "server/report/diagnosis_text.h"
#include "server/report/phrases.h"

namespace meshci::report {
namespace {

std::string details_of(const Job& job, const Review& review) {
  Labelled lines({});
  if (job.status == JobStatus::blocked) lines.add_problems(job.plan);
  if (const Diagnosis* diagnosis = job.diagnosis()) {
    lines.add_cause(*diagnosis);
    if (diagnosis->rank()) lines.add("rank", std::to_string(*diagnosis->rank()));
    lines.add_evidence(*diagnosis);
    lines.add("advice", diagnosis->advice);
  }
  if (const Attempt* attempt = job.last_attempt()) {
    for (const Finding& finding : attempt->findings) lines.add(name_of(finding.severity), finding.message);
  }
  lines.add_contrast(review, job);
  if (job.broken() && !job.plan.owner.empty()) lines.add("owner", job.plan.owner);
  std::string xml;
  for (const std::string_view line : split(lines.text(), '\n')) xml += xml_text(line) + "\n";
  return xml;
}

// The element that says how it ended, or none for a pass.
const char* element_of(const Job& job) {
  if (job.status == JobStatus::passed) return "";
  if ((!job.broken() && job.withheld == Withheld::no) || job.is_excused()) return "skipped";
  return job.status == JobStatus::failed ? "failure" : "error";
}

std::string result_of(const Job& job, const Review& review) {
  const std::string_view element = element_of(job);
  const std::string details = details_of(job, review);
  std::string output = details.empty() ? "" : fmt::format("      <system-out>{}</system-out>\n", details);
  if (element.empty()) return output;
  if (element == "skipped") {
    const std::string why = job.cover() != nullptr ? quarantine_text(*job.cover())
                            : job.broken()         ? "it is allowed to fail"
                                                   : job.reason;
    return fmt::format("      <skipped message=\"{}{}\"/>\n{}", name_of(job.status),
                       why.empty() ? "" : ": " + xml_text(why), output);
  }
  if (!job.broken())
    return fmt::format("      <error type=\"{}\" message=\"{}\"/>\n", name_of(job.withheld), xml_text(job.reason));
  const Diagnosis* diagnosis = job.diagnosis();
  const Problem problem = job.plan.problems.empty() ? Problem{} : job.plan.problems.front();
  return fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", element,
                     diagnosis != nullptr ? name_of(diagnosis->category) : name_of(problem.code),
                     xml_text(diagnosis != nullptr ? diagnosis->summary : problem.message), details);
}

double seconds_of(const Job& job) {
  const Attempt* attempt = job.last_attempt();
  if (attempt == nullptr || !attempt->started_at || attempt->ended_at < attempt->started_at) return 0;
  return std::chrono::duration<double>(*attempt->ended_at - *attempt->started_at).count();
}

}  // namespace

// XML 1.0 has no way to write control characters, U+FFFE, U+FFFF or bytes that are not UTF-8.
std::string xml_text(std::string_view text) {
  auto xml = Json::parse(to_text(logs::shown_text(text))).get<std::string>();
  constexpr std::pair<std::string_view, const char*> kSpecial[] = {{"&", "&amp;"},   {"<", "&lt;"},   {">", "&gt;"},
                                                                   {"\"", "&quot;"}, {"\uFFFE", "?"}, {"\uFFFF", "?"}};
  for (const auto& [special, written] : kSpecial) xml = replace_all(std::move(xml), special, written);
  return xml;
}

std::string junit_xml(const Pipeline& pipeline, const Review& review) {
  std::map<std::string_view, int> counts;
  std::string cases;
  double seconds = 0;
  const std::string suite = xml_text(pipeline.project + "." + pipeline.scope);
  for (const Job& job : pipeline.jobs) {
    ++counts[element_of(job)];
    seconds += seconds_of(job);
    cases +=
        fmt::format("    <testcase name=\"{}\" classname=\"{}\" file=\"{}\" time=\"{:.3f}\">\n{}    </testcase>\n",
                    xml_text(job.plan.name), suite, xml_text(job.plan.recipe), seconds_of(job), result_of(job, review));
  }
  const std::string totals =
      fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")", suite,
                  pipeline.jobs.size(), counts["failure"], counts["error"], counts["skipped"], seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} timestamp=\"{1}\">\n{2}  "
      "</testsuite>\n</testsuites>\n",
      totals, to_iso8601(pipeline.created_at).substr(0, 19), cases);
}

}  // namespace meshci::report
