#include "server/report/pull_comment.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/words.h"
#include "common/logs/text.h"
#include "server/report/outline.h"
#include "server/report/selection_text.h"

namespace meshci::report {
namespace {

// With these limits, a comment stays far under GitHub's 65,536 characters.
constexpr std::size_t kMostItems = 15;
constexpr std::size_t kMostListBytes = 4500;
constexpr std::size_t kMostBytes = 300;

// Formats text as code, in which nothing is a link, a mention or one of GitLab's quick actions.
std::string as_code(const std::string& text) { return markdown_code(logs::shortened(text, kMostBytes)); }

std::string what_ran(const Pipeline& pipeline) {
  const Source& source = pipeline.source;
  const Trigger trigger = source.trigger.value_or(Trigger{});
  if (!trigger.queue_ref.empty()) return "the merge queue's commit " + source.commit;
  if (trigger.merged_with.empty()) return source.commit;
  return fmt::format("{} merged with {} at {}", trigger.pull_head, as_code(source.branch), trigger.merged_with);
}

std::string why_broken(const Job& job) {
  if (const Diagnosis* diagnosis = job.diagnosis())
    return fmt::format("{}: {}", cause_text(job), as_code(diagnosis->summary));
  if (job.status != JobStatus::blocked) return as_code(job.reason);  // It was withheld.
  const Problem problem = std::ranges::min(job.plan.problems, {}, &Problem::severity);
  return fmt::format("cannot start: {}. Fix: {}",
                     as_code(fmt::format("{}:{}: {}", job.plan.recipe, problem.line, problem.message)),
                     as_code(problem.fix));
}

std::string listed(const std::string& heading, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  std::string text = fmt::format("\n**{}** ({})\n\n", heading, items.size());
  std::size_t shown = 0;
  for (; shown < std::min(items.size(), kMostItems) && text.size() < kMostListBytes; ++shown)
    text += fmt::format("- {}\n", items[shown]);
  return shown < items.size() ? text + fmt::format("- and {} more\n", items.size() - shown) : text;
}

std::vector<std::string> broken_items(const std::vector<const Job*>& jobs, const PullVerdict& verdict) {
  std::vector<std::string> items;
  for (const Job* job : jobs) {
    items.push_back(fmt::format("{}: {}", as_code(job->plan.name), why_broken(*job)));
    if (const auto note = verdict.notes.find(job); note != verdict.notes.end())
      items.back() += ", and " + as_code(note->second);
  }
  return items;
}

// This covers jobs of any status. It leaves out a finding that a failure's summary repeats.
std::vector<std::string> finding_items(const Pipeline& pipeline) {
  std::vector<std::string> items;
  for (const Job& job : pipeline.jobs) {
    if (job.attempts.empty()) continue;
    for (const Finding& finding : job.last_attempt()->findings) {
      if (job.diagnosis() != nullptr && job.diagnosis()->summary == finding.message) continue;
      items.push_back(
          fmt::format("{}: {}: {}", as_code(job.plan.name), words_of(finding.kind), as_code(finding.message)));
    }
  }
  return items;
}

std::vector<std::string> skipped_items(const Pipeline& pipeline) {
  std::vector<std::string> items;
  for (const Job& job : pipeline.jobs) {
    if (job.status == JobStatus::skipped && job.withheld == Withheld::no)
      items.push_back(fmt::format("{}: {}", as_code(job.plan.name), as_code(job.reason)));
  }
  for (const SkippedRecipe& one : pipeline.skipped)
    items.push_back(fmt::format("{}: {}", as_code(one.recipe), as_code(one.reason)));
  return items;
}

const char* words_for(ExcuseKind kind) {
  switch (kind) {
    case ExcuseKind::allowed_to_fail:
      return "is now allowed to fail";
    case ExcuseKind::turned_off:
      return "would no longer run";
    case ExcuseKind::removed:
      return "is gone from the scope";
    case ExcuseKind::tolerance:
      return "has another tolerance";
    case ExcuseKind::golden:
      return "has another golden file";
    case ExcuseKind::baseline:
      return "starts a new baseline";
    case ExcuseKind::unknown:
      break;
  }
  return "What the jobs were held to before is not known";
}

std::string excuses_text(const Pipeline& pipeline, const PullVerdict& verdict, const PullCommands& commands) {
  if (verdict.excuses.empty()) return "";
  std::vector<std::string> items;
  items.reserve(verdict.excuses.size());
  for (const Excuse& excuse : verdict.excuses) {
    items.push_back(fmt::format("{}{}{}", excuse.job.empty() ? "" : as_code(excuse.job) + " ", words_for(excuse.kind),
                                excuse.detail.empty() ? "" : ": " + as_code(excuse.detail)));
  }
  return listed("This change alters its own checks", items) +
         (verdict.needs_agreement() ? fmt::format("\nA trusted reviewer who agrees can comment `{} {}`.\n",
                                                  commands.excuse, pipeline.source.trigger.value().pull_head)
                                    : fmt::format("\n{} has agreed.\n", as_code(verdict.excused_by)));
}

std::string selection_lists(const Pipeline& pipeline) {
  constexpr std::size_t kMostJobNames = 8;
  if (!pipeline.selection) return "";
  const Selection& selection = *pipeline.selection;
  std::vector<std::string> unrun;
  for (const ChangedFunction& one : unrun_functions(selection))
    unrun.push_back(fmt::format("{}: {}", as_code(one.file), as_code(one.function)));
  std::vector<std::string> reasons;
  for (ReasonGroup& group : reason_groups(pipeline)) {
    std::ranges::transform(group.jobs, group.jobs.begin(), as_code);
    reasons.push_back(fmt::format("{}: {}", some_names(group.jobs, kMostJobNames), as_code(group.reason)));
  }
  return listed(unrun_heading(selection), unrun) + listed("Reasons for selecting these jobs", reasons) +
         (selection.unaffected.empty() ? "" : "\n" + unaffected_text(selection) + "\n");
}

std::string jobs_line(const Pipeline& pipeline, const PullVerdict& verdict) {
  if (pipeline.jobs.empty())
    return pipeline.skipped.empty() ? "This change touches no job"
                                    : "This change touches only recipes that are skipped";
  std::string line = fmt::format(
      "{} of {}", verdict.is_new.empty() ? "No new failure" : counted(std::ssize(verdict.is_new), "new failure"),
      counted(std::ssize(pipeline.jobs), "job"));
  const auto is_left_out = [](const Job* job) { return !job->broken(); };
  for (const auto& [count, words] :
       {std::pair(std::ssize(verdict.withheld), "withheld"),
        std::pair(std::ranges::count_if(verdict.excused, is_left_out), "left out, and allowed to fail"),
        std::pair(std::ssize(verdict.unconfirmed), "not known to fail on the base branch"),
        std::pair(std::ssize(verdict.on_base), "already on the base branch"),
        std::pair(pipeline.selection ? std::ssize(pipeline.selection->unaffected) : 0, "not affected")}) {
    if (count > 0) line += fmt::format("; {} {}", count, words);
  }
  return line;
}

std::string results_line(const Pipeline& pipeline, const PullVerdict& verdict) {
  const auto untested = pipeline.selection ? std::ssize(pipeline.selection->untested) : 0;
  return jobs_line(pipeline, verdict) +
         (untested == 0 ? "" : fmt::format("; {} untested", counted(untested, "function")));
}

}  // namespace

std::string waiting_comment(const std::string& commit, const PullCommands& commands) {
  return fmt::format(
      "### meshci is waiting for approval\n\nThis commit has not been run. A trusted reviewer who has read it can "
      "start it by commenting `{} {}`, with the whole hash.\n",
      commands.test, commit);
}

std::string draft_comment(const std::string& commit, const PullCommands& commands) {
  return fmt::format(
      "### meshci is waiting while this is a draft\n\nThis commit has not been run. A trusted reviewer can start it "
      "sooner by commenting `{} {}`.\n",
      commands.test, commit);
}

std::string unconfined_comment(const std::string& commit, const InputError& obstacle, const PullCommands& commands) {
  return fmt::format(
      "### meshci is waiting for its operator\n\nThis commit has not been run, since it could not be kept from the "
      "service's secrets.\n\n{}\n\nFix: {}\n\nA trusted reviewer can then start it by commenting `{} {}`.\n",
      as_code(obstacle.message), as_code(obstacle.fix), commands.test, commit);
}

std::string conflict_comment(const std::string& commit, const std::string& base,
                             const std::vector<std::string>& files) {
  std::vector<std::string> items(files.size());
  std::ranges::transform(files, items.begin(), as_code);
  return fmt::format(
      "### meshci could not merge {0} with {1}\n\n{2}, so nothing was run. Rebase it on {1}, or merge that into "
      "it.\n{3}",
      commit, as_code(base), files.empty() ? "They have no history in common" : "They conflict",
      listed("Conflicts", items));
}

std::string wrong_hash_comment(const std::string& command, const std::string& given, const std::string& head) {
  return fmt::format(
      "meshci has not acted on `{0}`, since {1}. If you have read the head, comment `{0} {2}`.\n", command,
      head.starts_with(given)
          ? "it needs the whole hash: an author can make a second commit that begins with the same digits"
          : as_code(given) + " is not the head",
      head);
}

std::string fork_comment() {
  return "### meshci cannot hold up this merge request\n\nIts pipeline is the fork's, to which meshci may not add a "
         "status. So GitLab may allow a merge whatever meshci finds, and only meshci's other comment has the result. "
         "To "
         "mend that, run a pipeline of this request in the target project, or make meshci's account a developer of the "
         "fork.\n";
}

std::string running_comment(const Pipeline& pipeline) {
  return fmt::format("### meshci is running\n\nPipeline {} has {} for {}.\n", pipeline.id,
                     counted(std::ssize(pipeline.jobs), "job"), what_ran(pipeline)) +
         selection_lists(pipeline);
}

std::string unfetched_comment(const std::string& commit, const std::string& why, bool is_given_up,
                              const PullCommands& commands) {
  return fmt::format("### meshci could not fetch {}\n\n{}\n\n{}\n", commit, as_code(why),
                     is_given_up ? fmt::format("Once that is mended, a trusted reviewer can start it by commenting {}.",
                                               markdown_code(commands.test + " " + commit))
                                 : "It is being tried again.");
}

std::string refused_comment(const std::string& commit, const InputError& error) {
  return fmt::format("### meshci could not plan {}\n\n{}\n{}", commit, as_code(error.message),
                     error.fix.empty() ? "" : "\nFix: " + as_code(error.fix) + "\n");
}

std::string checking_comment(const Pipeline& pipeline, const PullVerdict& verdict, std::int64_t base_pipeline) {
  return fmt::format(
      "### meshci is checking the base branch\n\nPipeline {}, for {}, has failures that {} had when it was last run. "
      "Pipeline {} is trying them at its newest commit.\n{}",
      pipeline.id, what_ran(pipeline), as_code(pipeline.source.branch), base_pipeline,
      listed("Failed", broken_items(verdict.unconfirmed, verdict)));
}

std::string verdict_line(const Pipeline& pipeline, const PullVerdict& verdict, const PullCommands& commands) {
  if (pipeline.status == PipelineStatus::cancelled) return "It was cancelled";
  std::string line = results_line(pipeline, verdict);
  if (verdict.excuses.empty()) return line;
  if (!verdict.needs_agreement()) return line + "; its changes to the checks are agreed";
  // A provider shows only the start of a long line.
  return fmt::format("It alters its own checks, which needs a trusted reviewer's {}. {}", commands.excuse, line);
}

std::string verdict_comment(const Pipeline& pipeline, const PullVerdict& verdict, const Invocation& invocation,
                            const PullCommands& commands) {
  const std::string base = as_code(pipeline.source.branch);
  return fmt::format("### meshci: {}\n\nPipeline {}, for {}. See it with {}.\n",
                     verdict_line(pipeline, verdict, commands), pipeline.id, what_ran(pipeline),
                     markdown_code(invocation.command({"show", std::to_string(pipeline.id)}))) +
         listed("New in this change", broken_items(verdict.is_new, verdict)) +
         listed("Withheld", broken_items(verdict.withheld, verdict)) + excuses_text(pipeline, verdict, commands) +
         listed("Failed on " + base + " too, which has not been run since it changed",
                broken_items(verdict.unconfirmed, verdict)) +
         listed("Already failing on " + base, broken_items(verdict.on_base, verdict)) +
         listed("Allowed to fail, or in quarantine", broken_items(verdict.excused, verdict)) +
         listed("Findings", finding_items(pipeline)) + listed("Skipped", skipped_items(pipeline)) +
         selection_lists(pipeline);
}

}  // namespace meshci::report
