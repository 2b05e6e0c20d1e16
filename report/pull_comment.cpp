#include "report/pull_comment.h"

#include <algorithm>

#include <fmt/core.h>

#include "logs/text.h"
#include "report/markdown.h"

namespace meshci::report {
namespace {

// With these, a comment stays far under GitHub's 65,536 characters.
constexpr std::size_t kMostJobs = 15;
constexpr std::size_t kMostBytes = 300;

// As code, in which nothing is a link, a mention or one of GitLab's quick actions.
std::string as_code(const std::string& text) { return markdown_code(logs::shortened(text, kMostBytes)); }

std::string why_broken(const Job& job) {
  if (const Diagnosis* diagnosis = job.diagnosis())
    return fmt::format("{}: {}", cause_text(job), as_code(diagnosis->summary));
  if (job.status != JobStatus::blocked) return as_code(job.reason);  // Its retry was withheld.
  const Problem problem = std::ranges::min(job.plan.problems, {}, &Problem::severity);
  return fmt::format("cannot start: {}. Fix: {}",
                     as_code(fmt::format("{}:{}: {}", job.plan.recipe, problem.line, problem.message)),
                     as_code(problem.fix));
}

std::string section(const std::string& heading, const std::vector<const Job*>& jobs) {
  if (jobs.empty()) return "";
  std::string text = fmt::format("\n**{}** ({})\n\n", heading, jobs.size());
  for (std::size_t index = 0; index < std::min(jobs.size(), kMostJobs); ++index)
    text += fmt::format("- {}: {}\n", as_code(jobs[index]->plan.name), why_broken(*jobs[index]));
  return jobs.size() > kMostJobs ? text + fmt::format("- and {} more\n", jobs.size() - kMostJobs) : text;
}

std::string section(const std::string& heading, const std::vector<const SkippedRecipe*>& recipes) {
  std::string text = recipes.empty() ? "" : fmt::format("\n**{}** ({})\n\n", heading, recipes.size());
  for (std::size_t index = 0; index < std::min(recipes.size(), kMostJobs); ++index)
    text += fmt::format("- {}: {}\n", as_code(recipes[index]->recipe), as_code(recipes[index]->reason));
  return text;
}

}  // namespace

std::string waiting_comment(const std::string& commit) {
  return fmt::format(
      "### meshci is waiting for approval\n\nThis commit has not been run. A trusted reviewer who has read it can "
      "start it "
      "by commenting `/ok to test {}`, with the whole hash.\n",
      commit);
}

std::string unconfined_comment(const std::string& commit, const InputError& obstacle) {
  return fmt::format(
      "### meshci is waiting for its operator\n\nThis commit has not been run, since it could not be kept from the "
      "service's secrets.\n\n{}\n\nFix: {}\n\nA trusted reviewer can then start it by commenting `/ok to test {}`.\n",
      as_code(obstacle.message), as_code(obstacle.fix), commit);
}

std::string running_comment(const Pipeline& pipeline) {
  return fmt::format("### meshci is running\n\nPipeline {} has {} for {}.\n", pipeline.id,
                     counted(std::ssize(pipeline.jobs), "job"), pipeline.source.commit);
}

std::string refused_comment(const std::string& commit, const InputError& error) {
  return fmt::format("### meshci could not plan {}\n\n{}\n{}", commit, as_code(error.message),
                     error.fix.empty() ? "" : "\nFix: " + as_code(error.fix) + "\n");
}

std::string verdict_line(const Pipeline& pipeline, const PullVerdict& verdict) {
  if (pipeline.status == PipelineStatus::cancelled) return "It was cancelled";
  if (!verdict.lost.empty())
    return fmt::format("No cluster can take {} any more", counted(std::ssize(verdict.lost), "job"));
  if (pipeline.jobs.empty())
    return pipeline.skipped.empty() ? "This change touches no job"
                                    : "This change touches only recipes that are skipped";
  const auto withheld =
      std::ranges::count_if(pipeline.jobs, [](const Job& job) { return job.withheld != Withheld::no; });
  return fmt::format(
      "{} of {}{}{}", verdict.is_new.empty() ? "No new failure" : counted(std::ssize(verdict.is_new), "new failure"),
      counted(std::ssize(pipeline.jobs), "job"),
      verdict.on_base.empty() ? "" : fmt::format("; {} already on the base branch", verdict.on_base.size()),
      withheld == 0 ? "" : fmt::format("; {} withheld", withheld));
}

std::string verdict_comment(const Pipeline& pipeline, const PullVerdict& verdict, const Invocation& invocation) {
  return fmt::format(
      "### meshci: {}\n\nPipeline {}, for {}. See it with {}.\n{}{}{}", verdict_line(pipeline, verdict), pipeline.id,
      pipeline.source.commit, markdown_code(invocation.command({"show", std::to_string(pipeline.id)})),
      section("New in this change", verdict.is_new) + section("Would no longer run", verdict.lost),
      section("Already failing on " + markdown_code(pipeline.source.branch), verdict.on_base),
      section("Allowed to fail, or in quarantine", verdict.excused) + section("Skipped", verdict.skipped));
}

}  // namespace meshci::report
