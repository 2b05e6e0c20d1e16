#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"
#include "common/core/words.h"
#include "common/logs/text.h"
#include "server/report/diagnosis_text.h"
#include "server/report/history_text.h"
#include "server/report/phrases.h"
#include "server/report/tally.h"
#include "server/report/text.h"

namespace meshci::report {
namespace {

constexpr std::size_t kFewJobs = 5;

std::string end_text(const DiffEnd& end, bool names_branch) {
  const std::string commit = end.where.commit.substr(0, 8) + (end.dirty && !end.where.commit.empty() ? "+changes" : "");
  const std::string branch = names_branch && !end.branch.empty() ? end.branch + " at " : "";
  return commit.empty() ? fmt::format("pipeline {}", end.where.pipeline)
                        : fmt::format("{}{} (pipeline {})", branch, commit, end.where.pipeline);
}

std::string side_text(const std::optional<JobSide>& side, bool is_compared) {
  if (!side) return "there is no such job";
  if (side->status == JobStatus::passed)
    return side->last_step ? fmt::format("it passes, ending at step {}", *side->last_step) : "it passes";
  // Its summary would confuse here, since that compares the job with its golden file or baseline.
  if (is_compared && side->status == JobStatus::failed)
    return fmt::format("it fails{} a comparison of its numbers", excused_text(side->excused));
  if (side->status != JobStatus::failed)
    return fmt::format("it is {}{}", status_text(side->status, side->excused),
                       side->summary.empty() ? "" : ": " + side->summary);
  return fmt::format("it fails{} {} with {}: {}", excused_text(side->excused),
                     side->last_step ? fmt::format("after step {}", *side->last_step) : "before its first step",
                     words_of(from_name<Category>(side->cause).value_or(Category::unknown)), side->summary);
}

void add_numbers(const JobDiff& job, std::vector<std::string>& sentences) {
  if (!job.before || !job.after) return;
  const Measurements& before = job.before->measurements;
  const Measurements& after = job.after->measurements;
  const std::map<std::string, std::string> words = {
      {"peak_mem_gib", "Peak memory in GiB"},         {"peak_allocated_gib", "Peak memory of the fullest rank in GiB"},
      {"peak_gpu_mem_gib", "Peak GPU memory in GiB"}, {"tps", "Throughput in tokens a second"},
      {"step_time_s", "Step time in seconds"},        {"grad_norm", "Median gradient norm"}};
  for (const auto& [metric, value] : after) {
    const bool is_probes = metric.find('.') != std::string::npos;
    if (!is_probes && !words.contains(metric)) continue;
    const std::string name = is_probes ? metric : words.at(metric);
    const auto was = before.find(metric);
    sentences.push_back(name + ": " +
                        (was == before.end()    ? number_text(value) + " after"
                         : was->second == value ? number_text(value) + " in both"
                                                : move_text(was->second, value)));
  }
  if (const auto& gap = job.largest_loss_gap) {
    sentences.push_back(gap->before == gap->after
                            ? "The losses are the same"
                            : fmt::format("The largest loss difference is {:.3g}, at step {} ({:.6g} → {:.6g})",
                                          std::abs(gap->after - gap->before), gap->step, gap->before, gap->after));
  }
}

std::string job_text(const JobDiff& job) {
  std::vector<std::string> sentences;
  const bool is_compared = job.outcome == Outcome::regressed;
  if (const std::string after = side_text(job.after, is_compared);
      after == side_text(job.before, is_compared) || job.outcome == Outcome::still_failing) {
    sentences = {"Before and after, " + after};
  } else {
    sentences = {"Before, " + side_text(job.before, is_compared), "After, " + after};
  }
  add_numbers(job, sentences);
  for (const Finding& finding : job.findings) {
    if (finding.severity == Severity::error) {
      sentences.push_back("Beyond its tolerance: " + finding.message);
    } else if (!finding.is_about_change()) {
      sentences.push_back("Not compared: " + finding.message);
    }
  }
  if (job.outcome == Outcome::within_noise) sentences.emplace_back("This job's numbers move as far by chance");
  const auto matters = [](const Difference& one) { return one.area != Area::hosts; };
  if (job.contrast && std::ranges::any_of(job.contrast->differences, matters))
    sentences.push_back("Changed: " + contrast_text(*job.contrast));
  std::string text;
  for (const std::string& sentence : sentences) text += " " + sentence + (sentence.ends_with('.') ? "" : ".");
  return text;
}

std::string fix_text(const Backport& backport) {
  const Incident& incident = backport.incident;
  if (incident.fixed_by) {
    const bool is_for_all = backport.jobs == std::vector{backport.bisected_job};
    return fmt::format("Cherry-pick {}{}.", culprit_text(*incident.fixed_by),
                       is_for_all ? "" : ", which fixed " + backport.bisected_job);
  }
  const Recovery& fix = incident.recoveries.back();
  return fmt::format("The fix is in {}, and meshci bisect{} --job {} --bad {} --good {} finds it.",
                     range_text(fix.from, fix.to), backport.scope == "nightly" ? "" : " --scope " + backport.scope,
                     backport.jobs.front(), fix.from.commit.substr(0, 12), fix.to.commit.substr(0, 12));
}

std::string backport_text(const Backport& backport) {
  return fmt::format(": fixed on {}, and still red on {} ({}). {}", backport.fixed_on, backport.red_on,
                     title_of(backport.incident), fix_text(backport));
}

}  // namespace

std::string diff_text(const Diff& diff, Medium medium) {
  const bool is_markdown = medium == Medium::markdown;
  const auto prose = is_markdown ? markdown_text : logs::shown_text;
  const auto name = is_markdown ? markdown_code : logs::shown_text;
  std::map<Outcome, int> counts;
  for (const JobDiff& job : diff.jobs) ++counts[job.outcome];
  std::vector<std::string> tally;
  tally.reserve(counts.size());
  for (const auto& [outcome, count] : counts) tally.push_back(fmt::format("{} {}", count, words_of(outcome)));
  const bool is_across = diff.before.branch != diff.after.branch;
  std::string text = prose(fmt::format("From {} to {}: {}.", end_text(diff.before, is_across),
                                       end_text(diff.after, is_across), fmt::join(tally, ", "))) +
                     "\n";

  std::string items;
  for (const JobDiff& job : diff.jobs) {
    if (diff.jobs.size() > kFewJobs && job.outcome >= Outcome::within_noise) continue;
    items += "- " + name(job.name) + prose(fmt::format(": {}.{}", words_of(job.outcome), job_text(job))) + "\n";
  }
  if (!items.empty()) text += "\n" + items;
  if (!diff.backports.empty()) text += "\nTo backport:\n\n";
  for (const Backport& backport : diff.backports)
    text += "- " + name(some_of(backport.jobs)) + prose(backport_text(backport)) + "\n";
  return text;
}

}  // namespace meshci::report
