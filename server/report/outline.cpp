#include "server/report/outline.h"

#include <algorithm>

#include <fmt/core.h>

#include "server/report/diagnosis_text.h"
#include "server/report/incident_text.h"
#include "server/report/phrases.h"
#include "server/report/suspects_text.h"

namespace meshci::report {
namespace {

Item item_of(const std::string& job, const std::string& owner, std::string title) {
  return {{job}, owner.empty() ? std::vector<std::string>() : std::vector{owner}, std::move(title)};
}

void add_contrast(const std::optional<Contrast>& contrast, Item& item) {
  if (contrast)
    item.details.push_back(
        {"changed", fmt::format("since {}: {}", milestone_text(contrast->since), contrast_text(*contrast))});
}

Detail known_from(const Quarantine& quarantine) {
  return {.label = "known", .text = unlinked_quarantine_text(quarantine), .link = quarantine.link};
}

class Outliner {
 public:
  Outliner(const Pipeline& pipeline, const Invocation& invocation) : pipeline_(pipeline), invocation_(invocation) {}

  Item operator()(const MorningIncident& entry) const {
    const Incident& incident = entry.incident;
    Item item{incident.jobs, incident.owners, title_of(incident)};
    if (incident.issue) item.details.push_back({.label = "issue", .link = incident.issue->url});
    const std::vector<Detail> progress = progress_details(incident, pipeline_, invocation_);
    item.details.insert(item.details.end(), progress.begin(), progress.end());
    if (incident.fixed) return item;
    if (incident.status == IncidentStatus::ongoing) {
      item.details.push_back(
          {"since", fmt::format("{}, {}", day_text(incident.first.time), milestone_text(incident.first))});
    }
    if (incident.culprit) item.details.push_back({"culprit", culprit_text(*incident.culprit)});
    const bool has_range = !incident.culprit && incident.last_good && !pipeline_.source.dirty &&
                           incident.last_good->commit != incident.first.commit;
    if (has_range) item.details.push_back({"commits", range_text(*incident.last_good, incident.first)});
    const Job* failed = cheapest_failure(pipeline_, incident.signature);
    if (has_range && !entry.is_flaky && failed != nullptr && !failed->diagnosis()->is_infrastructure())
      add_suspects(entry.suspects, item);
    add_unselected(entry.suspects, item);
    if (entry.is_flaky) item.details.push_back({"flaky", "one commit has both passed and failed this way"});
    add_contrast(entry.contrast, item);
    add_next_steps(entry, has_range, item);
    return item;
  }

  Item operator()(const JobRemark& remark) const {
    Item item = item_of(remark.job, remark.owner, remark.messages.empty() ? "" : remark.messages.front());
    for (std::size_t index = 1; index < remark.messages.size(); ++index)
      item.details.push_back({"also", remark.messages[index]});
    add_contrast(remark.contrast, item);
    return item;
  }

  Item operator()(const Shift& shift) const {
    Item item = item_of(shift.job, shift.owner, shift_text(shift));
    if (shift.culprit) item.details.push_back({"culprit", culprit_text(*shift.culprit)});
    if (shift.is_worse && !shift.culprit) add_suspects(shift.suspects, item);
    add_contrast(shift.contrast, item);
    if (shift.is_worse && !shift.culprit && shift.kind != ChangeKind::drift && shift.from.commit != shift.to.commit) {
      item.details.push_back(
          bisect_detail(pipeline_, invocation_, shift.job, shift.from, shift.to, {"--metric", shift.metric}));
    }
    return item;
  }

  Item operator()(const FlakyJob& one) const {
    const Flakiness& flaky = one.flakiness;
    Item item = item_of(one.job, one.owner, rate_text(flaky));
    item.details = {{"cause", flaky.summary},
                    {"seen", fmt::format("{} both passed and failed", flaky.commit.substr(0, 8))}};
    return item;
  }

  Item operator()(const QuarantinedJob& one) const {
    const bool is_fixed = one.passes_needed > 0 && one.passes >= one.passes_needed;
    Item item = item_of(one.job, one.owner, "fixed: enable it again");
    if (is_fixed) item.details.push_back({"passed", fmt::format("its last {}", counted(one.passes, "run"))});
    if (!is_fixed && one.quarantine) {
      const Time end = one.quarantine->expires_at;
      item.title =
          fmt::format("its quarantine {} on {}", end > pipeline_.created_at ? "expires" : "expired", day_text(end));
    }
    item.details.push_back(one.quarantine ? known_from(*one.quarantine) : Detail{"known", one.reason});
    if (is_fixed && one.quarantine && !one.quarantine->lifted_at) {
      item.details.push_back(
          {"enable", invocation_.command({"quarantine", "lift", std::to_string(one.quarantine->id)}), true});
    }
    return item;
  }

 private:
  // Where only some of its jobs are in quarantine, this names them.
  void add_covered_jobs(const std::string& signature, Item& item) const {
    std::vector<std::string> covered;
    for (const Job& job : pipeline_.jobs) {
      if (job.cover() != nullptr && job.cover()->signature == signature) covered.push_back(job.plan.name);
    }
    if (!covered.empty()) item.details.push_back({"known", "a quarantine covered only " + some_of(covered)});
  }

  // The commands are for the incident's cheapest job.
  void add_next_steps(const MorningIncident& entry, bool has_range, Item& item) const {
    const Incident& incident = entry.incident;
    const Job* cheapest = cheapest_failure(pipeline_, incident.signature);
    if (entry.is_excused) {
      const Quarantine* cover = cheapest == nullptr ? nullptr : cheapest->cover();
      const char* excuse = cheapest == nullptr ? "a retry got past it" : "it is allowed to fail";
      item.details.push_back(cover != nullptr ? known_from(*cover) : Detail{"known", excuse});
    }
    if (cheapest == nullptr || entry.is_excused) return;
    add_covered_jobs(incident.signature, item);
    for (const Finding& finding : cheapest->last_attempt()->findings) {
      if (finding.kind == FindingKind::beyond_quarantine) item.details.push_back({"worse", finding.message});
    }
    item.details.push_back(
        {"log", invocation_.command({"logs", std::to_string(pipeline_.id), cheapest->plan.name}), true});
    // A failure that a retry got past is not one that a commit brings every time.
    const bool has_passed_since = std::ranges::count(incident.retries, JobStatus::passed, &Retry::status) > 0;
    if (has_range && !entry.is_flaky && !has_passed_since && !cheapest->diagnosis()->is_infrastructure()) {
      item.details.push_back(
          bisect_detail(pipeline_, invocation_, cheapest->plan.name, *incident.last_good, incident.first));
    }
  }

  const Pipeline& pipeline_;
  const Invocation& invocation_;
};

}  // namespace

const Job* cheapest_failure(const Pipeline& pipeline, const std::string& signature) {
  const Job* cheapest = nullptr;
  for (const Job& job : pipeline.jobs) {
    if (job.diagnosis() == nullptr || job.diagnosis()->signature != signature) continue;
    if (cheapest == nullptr || job.plan.gpu_hours() < cheapest->plan.gpu_hours()) cheapest = &job;
  }
  return cheapest;
}

Item incident_item(const Pipeline& pipeline, const MorningIncident& entry, const Invocation& invocation) {
  return Outliner(pipeline, invocation)(entry);
}

std::string detail_markdown(const Detail& detail) {
  return with_link(detail.is_command ? markdown_code(detail.text) : markdown_text(detail.text),
                   markdown_link(detail.link));
}

std::vector<Section> outline_of(const Morning& morning, const Invocation& invocation) {
  const Outliner outliner(morning.pipeline, invocation);
  std::vector<Section> sections;
  const auto add = [&](const char* key, const char* heading, Tone tone, const auto& entries) {
    if (entries.empty()) return;
    Section& section = sections.emplace_back(Section{key, heading, tone});
    std::ranges::transform(entries, std::back_inserter(section.items), outliner);
  };
  add("new", "New", Tone::bad, morning.is_new);
  add("blocked", "Blocked", Tone::bad, morning.blocked);
  add("regressed", "Regressed", Tone::bad, morning.regressed);
  add("still_failing", "Still failing", Tone::bad, morning.still_failing);
  add("low_headroom", "Low headroom", Tone::warning, morning.low_headroom);
  add("suspect", "Suspect", Tone::warning, morning.suspect);
  add("differing", "Passed with warnings", Tone::warning, morning.differing);
  add("drifting", "Drifting", Tone::warning, morning.drifting);
  add("flaky", "Flaky", Tone::warning, morning.flaky);
  add("expiring", "Quarantines that end", Tone::warning, morning.expiring);
  std::vector<MorningIncident> removed;
  std::vector<MorningIncident> fixed;
  for (const MorningIncident& one : morning.fixed) (one.incident.is_gone ? removed : fixed).push_back(one);
  add("removed", "Removed while failing", Tone::warning, removed);
  add("fixed", "Fixed", Tone::good, fixed);
  add("improved", "Improved", Tone::good, morning.improved);
  add("ready_to_enable", "Ready to enable", Tone::good, morning.ready_to_enable);
  return sections;
}

}  // namespace meshci::report
