#include "server/report/selection_text.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace meshci::report {
namespace {

void add_to_group(std::vector<ReasonGroup>& groups, const JobPlan& job) {
  if (!job.choice) return;
  const std::string& reason = job.choice->reasons.at(0).message;
  const auto found = std::ranges::find(groups, reason, &ReasonGroup::reason);
  (found == groups.end() ? groups.emplace_back(ReasonGroup{reason}) : *found).jobs.push_back(job.name);
}

}  // namespace

std::vector<ReasonGroup> reason_groups(const Plan& plan) {
  std::vector<ReasonGroup> groups;
  for (const PlannedJob& job : plan.jobs) add_to_group(groups, job);
  return groups;
}

std::vector<ReasonGroup> reason_groups(const Pipeline& pipeline) {
  std::vector<ReasonGroup> groups;
  for (const Job& job : pipeline.jobs) add_to_group(groups, job.plan);
  return groups;
}

std::string some_names(const std::vector<std::string>& names, std::size_t most) {
  const std::span shown(names.data(), std::min(names.size(), most));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

std::string unaffected_text(const Selection& selection) {
  if (selection.unaffected.empty()) return "";
  return fmt::format("The change since {} cannot affect {}, which saves up to {} GPU-hours.",
                     selection.base.substr(0, 8), counted(std::ssize(selection.unaffected), "job"),
                     number_text(selection.gpu_hours_unaffected));
}

std::vector<std::string> selection_notes(const Plan& plan) {
  std::vector<std::string> notes;
  if (!plan.selection) return notes;
  const Selection& selection = *plan.selection;
  if (!selection.unaffected.empty()) notes.push_back(unaffected_text(selection));
  if (!selection.left_out.empty()) {
    notes.push_back(fmt::format(
        "At the time limits, a budget of {} GPU-hours leaves out {}. A run starts those only if others end early.",
        number_text(selection.budget), some_names(selection.left_out, SIZE_MAX)));
  }
  return notes;
}

const std::vector<ChangedFunction>& unrun_functions(const Selection& selection) {
  return selection.untested.empty() ? selection.possibly_untested : selection.untested;
}

std::string unrun_heading(const Selection& selection) {
  if (selection.unknown.empty()) return "Untested: changed code that no job runs";
  return fmt::format("Changed code that is in no record, though {} may run it",
                     counted(std::ssize(selection.unknown), "job"));
}

std::string selection_text(const std::vector<ReasonGroup>& groups, const Selection& selection, Style style) {
  std::string text = groups.empty() ? "" : style.paint(Tone::strong, "Why each job is selected") + "\n";
  for (const ReasonGroup& group : groups) {
    text += fmt::format("  {}\n    {}\n", style.paint(Tone::plain, some_names(group.jobs, SIZE_MAX)),
                        style.paint(Tone::faint, group.reason));
  }
  if (!text.empty()) text += "\n";
  if (unrun_functions(selection).empty()) return text;
  text += style.paint(Tone::warning, unrun_heading(selection)) + "\n";
  for (const ChangedFunction& one : unrun_functions(selection))
    text += style.paint(Tone::plain, fmt::format("  {}: {}", one.file, one.function)) + "\n";
  return text + "\n";
}

}  // namespace meshci::report
