#include "server/report/phrases.h"

#include <fmt/core.h>

#include "common/core/words.h"
#include "common/logs/text.h"
#include "server/report/diagnosis_text.h"
#include "server/report/text.h"

namespace meshci::report {
namespace {

constexpr std::size_t kValueBytes = 80;

std::string difference_text(const Difference& one) {
  const std::string before = logs::shortened(one.before.value_or(""), kValueBytes);
  const std::string after = logs::shortened(one.after.value_or(""), kValueBytes);
  if (!one.before) return fmt::format("{} {} is new", one.name, after);
  if (!one.after) return fmt::format("{} {} is gone", one.name, before);
  return before == after ? one.name + " has changed" : fmt::format("{} {} → {}", one.name, before, after);
}

}  // namespace

std::string range_text(const Milestone& from, const Milestone& to) {
  return from.commit.substr(0, 8) + (from.commit == to.commit ? "" : ".." + to.commit.substr(0, 8));
}

std::string day_text(Time time) { return to_iso8601(time).substr(0, 10); }

std::string move_text(double before, double after) {
  std::string text = number_text(before) + " → " + number_text(after);
  const double percent = 100 * (after - before) / std::abs(before);
  if (!std::isfinite(percent) || before == after) return text;
  return fmt::format("{} ({:+.{}f}%)", text, percent, std::abs(percent) < 10 ? 1 : 0);
}

std::string culprit_text(const Culprit& culprit) {
  if (culprit.author.empty()) return culprit.subject + "=" + culprit.candidate;
  return fmt::format("{} {} ({})", culprit.candidate.substr(0, 8), culprit.subject, culprit.author);
}

std::string title_of(const Incident& incident) { return words_of(incident.category) + ": " + incident.summary; }

std::string standing_text(const Incident& incident) { return incident.is_gone ? "removed" : words_of(incident.status); }

// On a real cluster the hosts differ nearly every night, so they are named only if nothing else differs.
std::string contrast_text(const Contrast& contrast) {
  std::map<Area, std::vector<std::string>> by_area;
  for (const Difference& one : contrast.differences) by_area[one.area].push_back(difference_text(one));
  if (by_area.size() > 1 || !contrast.same_commit) by_area.erase(Area::hosts);
  std::string text = contrast.same_commit ? "" : contrast.new_commit ? "new commits, " : "uncommitted changes, ";
  for (const auto& [area, parts] : by_area) text += some_of(parts) + ", ";
  if (!contrast.recipe_changed) text += "no change to this recipe, ";
  if (by_area.empty()) text += contrast.packages_known ? "the same environment, " : "its packages were not recorded, ";
  if (contrast.same_commit) text += "no new commit, ";
  return text.substr(0, text.size() - 2);
}

std::string milestone_text(const Milestone& milestone) {
  return fmt::format("pipeline {}{}", milestone.pipeline,
                     milestone.commit.empty() ? "" : " at " + milestone.commit.substr(0, 8));
}

std::string shift_text(const Shift& shift) {
  const char* verb = shift.kind == ChangeKind::drift ? "drifted" : shift.after > shift.before ? "rose" : "fell";
  return fmt::format("{} {} {} {} {}", shift.metric, verb, move_text(shift.before, shift.after),
                     shift.from.commit == shift.to.commit ? "with no new commit, at" : "in",
                     range_text(shift.from, shift.to));
}

std::string rate_text(const Flakiness& flakiness) {
  return fmt::format("fails {} of {} runs ({:.0f}%)", flakiness.failures, flakiness.runs, 100 * flakiness.rate());
}

std::string unlinked_quarantine_text(const Quarantine& quarantine) {
  const bool is_lifted = quarantine.lifted_at && *quarantine.lifted_at < quarantine.expires_at;
  return fmt::format("quarantine {} of {}, {} {}: {}", quarantine.id, quarantine.owner,
                     is_lifted ? "lifted on" : "until",
                     day_text(is_lifted ? *quarantine.lifted_at : quarantine.expires_at), quarantine.reason);
}

std::string quarantine_text(const Quarantine& quarantine) {
  return with_link(unlinked_quarantine_text(quarantine), quarantine.link);
}

std::string with_link(const std::string& text, const std::string& link) {
  return text.empty() || link.empty() ? text + link : fmt::format("{} ({})", text, link);
}

}  // namespace meshci::report
