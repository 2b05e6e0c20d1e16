#include "server/report/bisection_text.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "common/core/words.h"
#include "server/report/diagnosis_text.h"
#include "server/report/phrases.h"

namespace meshci::report {
namespace {

std::string short_name(const Bisection& bisection, const std::string& candidate) {
  return bisection.goal.values.empty() ? candidate.substr(0, 8) : candidate;
}

std::string short_names(const Bisection& bisection, const std::vector<std::string>& candidates) {
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const std::string& one : candidates) names.push_back(short_name(bisection, one));
  return some_of(names);
}

Tested tested_at(const Bisection& bisection, const std::string& candidate) {
  const auto found = std::ranges::find(bisection.tested, candidate, &Tested::candidate);
  return found == bisection.tested.end() ? Tested{} : *found;
}

std::string what_is_sought(const BisectionGoal& goal) {
  return goal.finds_fix ? "the fix" : goal.values.empty() ? "the first bad commit" : "the first bad value";
}

std::string result_text(const Tested& one) {
  const std::string result = one.value ? number_text(one.value) : one.note;
  return one.tally.is_mixed() ? fmt::format("bad in {} of {}: {}", one.tally.bad, one.tally.runs(), result) : result;
}

std::string why_inconclusive(const Bisection& bisection) {
  const BisectionGoal& goal = bisection.goal;
  const Tested good = tested_at(bisection, goal.good);
  const Tested bad = tested_at(bisection, goal.bad);
  const std::string at_good = short_name(bisection, goal.good);
  const std::string at_bad = short_name(bisection, goal.bad);
  const bool is_mixed = std::ranges::any_of(bisection.tested, [](const Tested& one) { return one.tally.is_mixed(); });
  const bool ends_differ = good.verdict == CommitVerdict::good && bad.verdict == CommitVerdict::bad;
  if (ends_differ && (is_mixed || !goal.metric)) {
    return fmt::format(
        "{} is not known: after {}, luck could still explain every difference between neighbours. {}",
        what_is_sought(goal), counted(bisection.runs + bisection.reused, "run"),
        is_mixed ? fmt::format("--repeat {} allows more runs", 2 * std::max(10, bisection.limits.repeats.value_or(0)))
                 : "Too many of them failed for other causes");
  }
  if (good.value && bad.value) {
    return fmt::format("{} is {} at {} and {} at {}, {}", goal.metric.value_or(""), number_text(good.value), at_good,
                       number_text(bad.value), at_bad,
                       goal.threshold ? "and the threshold is not between those" : "which is too close to tell apart");
  }
  if (bad.verdict == CommitVerdict::good) {
    return fmt::format(
        "the job passes at {}, in {}. If it fails more seldom than that, give a larger --repeat; if its numbers are "
        "what is wrong, --metric",
        at_bad, counted(std::ssize(bad.pipelines), "run"));
  }
  if (bad.verdict == CommitVerdict::skipped && bad.tally.is_mixed()) {
    return fmt::format(
        "the job failed only once in {} at {}, which is too seldom to follow without a larger --repeat: {}",
        counted(bad.tally.runs(), "run"), at_bad, bad.note);
  }
  if (bad.verdict == CommitVerdict::skipped) {
    return fmt::format("the job cannot be judged at {}, after {}: {}", at_bad,
                       counted(std::ssize(bad.pipelines), "run"), bad.note);
  }
  if (good.verdict == CommitVerdict::bad) {
    return fmt::format(
        "the job fails the same way at {}, so the cause is {}: {}", at_good,
        goal.values.empty() ? "not between these commits, and may be in its environment" : "not among these values",
        good.note);
  }
  return fmt::format("{} cannot be judged, so give another good end: {}", at_good, good.note);
}

Tone status_tone(BisectionStatus status) { return status == BisectionStatus::found ? Tone::good : Tone::warning; }

}  // namespace

std::optional<BudgetNeeded> budget_needed(const Bisection& bisection) {
  if (bisection.status != BisectionStatus::over_budget) return std::nullopt;
  // The halvings that are left, the ends, and four more runs each of the culprit and its parent.
  const double runs = std::ceil(std::log2(1 + bisection.suspects.size())) + 10;
  // Both are rounded up, so that a budget of just the figure that is shown is enough.
  return BudgetNeeded{std::ceil(100 * (bisection.gpu_hours + bisection.gpu_hours_a_run)) / 100,
                      std::ceil(bisection.gpu_hours + (runs * bisection.gpu_hours_a_run))};
}

std::string conclusion_text(const Bisection& bisection) {
  const std::string sought = what_is_sought(bisection.goal);
  if (bisection.culprit) return fmt::format("{} is {}", sought, culprit_text(*bisection.culprit));
  if (bisection.status == BisectionStatus::inconclusive) return why_inconclusive(bisection);
  std::string left = bisection.suspects.empty()
                         ? sought + " is not known yet"
                         : fmt::format("{} is one of {}", sought, short_names(bisection, bisection.suspects));
  if (bisection.status == BisectionStatus::ambiguous)
    return left + ": all but one of those fail in other ways or cannot run";
  const auto needed = budget_needed(bisection);
  if (!needed) return left;
  return fmt::format("{}. Its budget is {:.4g} GPU-hours, and it needs {} for its next run and about {} to finish",
                     left, bisection.limits.gpu_hours.value_or(0), needed->to_go_on, needed->to_finish);
}

std::string tested_text(const Bisection& bisection, const Tested& tested) {
  const std::string detail = tested.value
                                 ? fmt::format("{} {}", bisection.goal.metric.value_or(""), number_text(tested.value))
                             : tested.verdict == CommitVerdict::skipped ? tested.note
                                                                        : "";
  return fmt::format("{} is {}{}", short_name(bisection, tested.candidate), name_of(tested.verdict),
                     detail.empty() ? "" : ": " + detail);
}

std::string bisection_text(const Bisection& bisection, const Invocation& invocation, Style style) {
  const BisectionGoal& goal = bisection.goal;
  std::string text = fmt::format("Bisection {} {}: {}\n", bisection.id,
                                 style.paint(status_tone(bisection.status), words_of(bisection.status)),
                                 style.paint(Tone::strong, conclusion_text(bisection)));
  Labelled lines(style);
  lines.add("job", goal.job + (goal.metric ? ", by " + *goal.metric : ""));
  if (!goal.todays_recipe.empty()) lines.add("recipe", "today's, at every commit");
  if (bisection.culprit && goal.values.empty()) lines.add("commit", bisection.culprit->candidate);
  if (!bisection.likely.empty())
    lines.add("first", short_names(bisection, bisection.likely) + ", which changed code that the job ran");
  lines.add("cost", fmt::format("{} and {:.2f} GPU-hours, with {} reused", counted(bisection.runs, "run"),
                                bisection.gpu_hours, counted(bisection.reused, "stored result")));
  if (bisection.can_go_on()) {
    std::vector<std::string> words = {"bisect", "--resume", std::to_string(bisection.id)};
    if (const auto needed = budget_needed(bisection))
      words.insert(words.end(), {"--gpu-hours", fmt::format("{}", needed->to_finish)});
    lines.add("go on", invocation.command(words));
  }
  std::vector<std::vector<Cell>> rows;
  for (const Tested& one : bisection.tested) {
    std::vector<std::string> pipelines;
    pipelines.reserve(one.pipelines.size());
    for (const std::int64_t id : one.pipelines) pipelines.push_back(std::to_string(id));
    rows.push_back({{short_name(bisection, one.candidate)},
                    {std::string(name_of(one.verdict)), one.verdict == CommitVerdict::bad    ? Tone::bad
                                                        : one.verdict == CommitVerdict::good ? Tone::good
                                                                                             : Tone::faint},
                    {some_of(pipelines)},
                    {result_text(one)}});
  }
  text += lines.text();
  return rows.empty() ? text
                      : text + "\n" +
                            table({goal.values.empty() ? "COMMIT" : "VALUE", "IS", "PIPELINES", "RESULT"}, rows, style);
}

std::string bisections_text(const std::vector<Bisection>& bisections, Style style) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(bisections.size());
  for (const Bisection& one : bisections) {
    rows.push_back({{std::to_string(one.id)},
                    {words_of(one.status), status_tone(one.status)},
                    {one.goal.project},
                    {one.goal.job},
                    {std::to_string(one.runs)},
                    {conclusion_text(one)}});
  }
  return table({"ID", "STATUS", "PROJECT", "JOB", "RUNS", "RESULT"}, rows, style);
}

}  // namespace meshci::report
