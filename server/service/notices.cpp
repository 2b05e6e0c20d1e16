// Decides which notices a pipeline gives rise to, and who gets each.

#include <algorithm>

#include <fmt/core.h>

#include "common/logs/text.h"
#include "common/platform/clock.h"
#include "server/operations/suspects.h"
#include "server/report/morning.h"
#include "server/service/digest.h"
#include "server/service/start.h"
#include "server/service/tasks.h"
#include "server/service/web.h"
#include "store/history/incidents.h"
#include "store/history/morning.h"

namespace meshci::service {
namespace {

void queue_notice(const TaskContext& context, const std::vector<Receiver>& receivers, const std::string& about,
                  Notice notice) {
  for (const Receiver& receiver : receivers) {
    notice.receiver = receiver.id();
    const std::string key = fmt::format("{} for {} after {}", about, notice.receiver, context.task.key);
    context.store.outbox.add(task_with(notice, key, notice.receiver, context.project.name), platform::now());
  }
}

Notice notice_of(const TaskContext& context, const Morning& morning, const char* event, const std::string& headline,
                 const std::string& owner = "") {
  const Pipeline& pipeline = morning.pipeline;
  const std::string link = context.config.url.empty()
                               ? ""
                               : fmt::format("\n{}/#/morning/{}{}\n", context.config.url, pipeline.id,
                                             owner.empty() ? "" : "?owner=" + url_encoded(owner));
  return {.event = event,
          .subject = fmt::format("{} {}{}: {}", pipeline.project, pipeline.scope,
                                 pipeline.source.branch.empty() ? "" : " on " + pipeline.source.branch, headline),
          .text = report::morning_text(morning, context.invocation(), {}) + link,
          .report = report::to_json(report::ReportDocument{morning}),
          .owner = owner};
}

// What one owner has not been told yet. The outbox has a mark for each problem that they know of, until they are told
// that it has ended.
class OwnerNews {
 public:
  OwnerNews(const TaskContext& context, Morning own, const std::string& owner)
      : context_(context), owner_(owner), own_(std::move(own)) {
    history::keep_only_owner(owner, own_);
    news_.pipeline = own_.pipeline;
    news_.owner = owner;
    prefix_ =
        "told " + FlatJson{{"project", context.project.name}, {"branch", own_.pipeline.source.branch}, {"owner", owner}}
                      .to_json();
    for (const Task& mark : context_.store.outbox.marks(prefix_)) {
      const std::string key = mark.key.substr(prefix_.size());
      told_[key] = mark.payload;
      if (mark.created_at > own_.pipeline.created_at) told_meanwhile_.insert(key);
    }
  }

  // An incident that goes on is still news to an owner whose job has only now joined it.
  void add_incidents(std::int64_t newest, const std::vector<Incident>& open) {
    std::set<std::string> failing;
    for (const auto* list : {&own_.is_new, &own_.still_failing}) {
      for (const MorningIncident& one : *list) {
        failing.insert(one.incident.signature);
        if (!one.is_excused && !one.is_flaky && tell("incident " + one.incident.signature, one.incident.summary))
          news_.is_new.push_back(one);
      }
    }
    for (const MorningIncident& one : own_.fixed) {
      if (!failing.contains(one.incident.signature) && end("incident " + one.incident.signature))
        news_.fixed.push_back(one);
    }
    // Someone's own run may have seen the fix first. What was told since this pipeline began may be newer than `open`.
    for (const auto& [key, summary] : std::map(told_)) {
      const auto is_it = [&, name = key](const Incident& one) {
        return !one.fixed && name == "incident " + one.signature;
      };
      if (!key.starts_with("incident ") || told_meanwhile_.contains(key)) continue;
      if (std::ranges::none_of(open, is_it) && end(key))
        (has_ended_by_removal(newest, key) ? removed_lines_ : fixed_lines_).push_back(summary);
    }
  }

  void add_jobs() {
    const std::string blocked = "blocked " + own_.pipeline.scope + " ";
    for (const Job& job : own_.pipeline.jobs) {
      const auto remark = std::ranges::find(own_.blocked, job.plan.name, &JobRemark::job);
      if (remark == own_.blocked.end()) {
        if (told_.contains(blocked + job.plan.name) && is_unblocked(job) && end(blocked + job.plan.name))
          fixed_lines_.push_back(job.plan.name + " is no longer blocked");
      } else if (!job.is_excused() && tell(blocked + job.plan.name, "")) {
        news_.blocked.push_back(*remark);
      }
    }
    for (const Shift& one : own_.regressed) {
      if (tell(key_of(one), "")) news_.regressed.push_back(one);
    }
  }

  void send_culprits() {
    const auto is_news = [&](const std::string& key, const std::optional<Culprit>& culprit) {
      return told_.contains(key) && tell(fmt::format("culprit {} of {}", culprit.value().candidate, key), "");
    };
    for (const MorningIncident& one : own_.still_failing) {
      if (is_news("incident " + one.incident.signature, one.incident.culprit)) news_.still_failing.push_back(one);
    }
    for (const Shift& one : own_.regressed) {
      if (is_news(key_of(one), one.culprit)) news_.regressed.push_back(one);
    }
    if (begun_.empty()) return;
    queue(fmt::format("culprit in pipeline {} for {}", own_.pipeline.id, owner_),
          notice_of(context_, news_, "culprit", "culprit found for " + owner_, owner_));
  }

  void send() const {
    const auto removed = static_cast<std::size_t>(
        std::ranges::count_if(news_.fixed, [](const MorningIncident& one) { return one.incident.is_gone; }));
    std::string headline;
    for (const auto& [count, word] : {std::pair(news_.is_new.size(), "new"), std::pair(news_.blocked.size(), "blocked"),
                                      std::pair(news_.regressed.size(), "regressed"),
                                      std::pair(news_.fixed.size() - removed + fixed_lines_.size(), "fixed"),
                                      std::pair(removed + removed_lines_.size(), "removed")}) {
      if (count > 0) headline += fmt::format("{}{} {}", headline.empty() ? "" : ", ", count, word);
    }
    if (headline.empty()) return;
    Notice notice = notice_of(context_, news_, "owner", fmt::format("{} for {}", headline, owner_), owner_);
    std::string fixed;
    for (const std::string& line : fixed_lines_) fixed += "Fixed: " + logs::shown_text(line) + "\n";
    for (const std::string& line : removed_lines_) fixed += "Removed while failing: " + logs::shown_text(line) + "\n";
    if (!fixed.empty()) notice.text = fixed + (begun_.empty() && news_.fixed.empty() ? "" : "\n" + notice.text);
    queue("news of " + owner_, notice);
  }

 private:
  static std::string key_of(const Shift& shift) {
    return fmt::format("{} of {} in pipeline {}", shift.metric, shift.job, shift.to.pipeline);
  }

  // This reads the branch's whole history, which only an incident that the service did not see end needs.
  bool has_ended_by_removal(std::int64_t newest, const std::string& key) const {
    const auto all = history::incidents_after(context_.store, newest, history::IncidentsOf::all_time);
    const auto latest = std::ranges::find(all, key, [](const Incident& one) { return "incident " + one.signature; });
    return latest != all.end() && latest->is_gone;
  }

  // The notice is stored before the marks. After a crash in between, its key keeps it from being sent again.
  void queue(const std::string& about, const Notice& notice) const {
    queue_notice(context_, context_.project.owners.at(owner_), about, notice);
    for (const std::string& key : begun_)
      context_.store.outbox.add({.key = prefix_ + key, .payload = told_.at(key)}, platform::now());
    for (const std::string& key : ended_) context_.store.outbox.unmark(prefix_ + key);
  }

  // A job that was skipped has shown nothing, and a later commit may have blocked it again.
  bool is_unblocked(const Job& job) const {
    const Pipeline& pipeline = own_.pipeline;
    const auto latest =
        context_.store.runs.latest_result(pipeline.project, pipeline.source.branch, pipeline.scope, job.plan.key());
    return !job.attempts.empty() && (pipeline.source.dirty || !latest ||
                                     context_.store.jobs.find(latest->job_id).value().status != JobStatus::blocked);
  }

  // Each of these returns whether the owner has yet to be told.
  bool tell(const std::string& key, const std::string& summary) {
    return told_.emplace(key, summary).second && begun_.insert(key).second;
  }
  bool end(const std::string& key) {
    return !begun_.contains(key) && told_.erase(key) > 0 && ended_.insert(key).second;
  }

  const TaskContext& context_;
  std::string owner_;
  Morning own_;
  Morning news_;
  std::string prefix_;
  std::map<std::string, std::string> told_;
  std::set<std::string> told_meanwhile_;
  std::set<std::string> begun_;
  std::set<std::string> ended_;
  std::vector<std::string> fixed_lines_;
  std::vector<std::string> removed_lines_;
};

}  // namespace

std::set<std::string> watched_branches(const ServedProject& project) {
  std::set<std::string> branches = {own_branch(project)};
  for (const Schedule& schedule : project.schedules) {
    if (!schedule.branch.empty()) branches.insert(schedule.branch);
  }
  return branches;
}

void notify(const TaskContext& context, const Pipeline& pipeline) {
  const ServedProject& project = context.project;
  const bool is_scheduled = pipeline.source.trigger.value().kind == TriggerKind::schedule;
  if (pipeline.source.purpose != Purpose::regular || pipeline.source.rehearsal ||
      (project.team.empty() && project.owners.empty()) ||
      (!is_scheduled && !watched_branches(project).contains(pipeline.source.branch)))
    return;
  Morning morning = operations::morning_report(context.store, pipeline, std::nullopt);
  history::update_if_overtaken(context.store, morning);
  if (is_scheduled)
    queue_notice(context, project.team, "report",
                 notice_of(context, morning, "morning_report", std::string(name_of(pipeline.status))));
  const auto newest =
      context.store.timeline.latest_run({pipeline.source.branch, pipeline.project},
                                        pipeline.source.dirty ? store::Dirty::counted : store::Dirty::left_out);
  const std::vector<Incident> open =
      history::incidents_after(context.store, newest.value_or(pipeline.id), history::IncidentsOf::open);
  for (const auto& [owner, receivers] : project.owners) {
    OwnerNews news(context, morning, owner);
    news.add_incidents(newest.value_or(pipeline.id), open);
    news.add_jobs();
    news.send();
  }
}

void notify_of_culprit(const TaskContext& context, const Morning& explained) {
  for (const auto& [owner, receivers] : context.project.owners) OwnerNews(context, explained, owner).send_culprits();
}

void tell_team(const TaskContext& context, const std::string& event, const std::string& subject,
               const std::string& text) {
  queue_notice(context, context.project.team, event + " " + sha256(text).substr(0, 8),
               {event, subject, subject + ": " + text + "\n"});
}

}  // namespace meshci::service
