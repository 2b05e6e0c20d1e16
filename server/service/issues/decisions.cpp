// Decides what each incident's issue must be told. It calls no provider: issues/news.cpp does, in a lane for each
// issue.

#include <algorithm>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "server/operations/suspects.h"
#include "server/report/issue_text.h"
#include "server/report/outline.h"
#include "server/service/digest.h"
#include "server/service/log.h"
#include "server/service/tasks.h"
#include "store/history/incidents.h"
#include "store/history/morning.h"

namespace meshci::service {
namespace {

// The limit is for this long, and not for a day, so that a night which ends earlier than the last has its own.
constexpr std::chrono::hours kNight{12};
constexpr std::chrono::seconds kLongestWaitForLinks{30};

std::string lane_of_issue(std::int64_t id) { return fmt::format("issue {}", id); }

void queue_news(const TaskContext& context, const IssueNews& news) {
  const std::string key = fmt::format("issue {} {} after {}", news.issue, name_of(news.kind), context.task.key);
  context.store.outbox.add(task_with(news, key, lane_of_issue(news.issue), context.project.name), platform::now());
}

// What one pipeline means for the issues of its branch.
class IssueRound {
 public:
  IssueRound(const TaskContext& context, const Pipeline& pipeline)
      : context_(context),
        issues_(context.store.issues),
        morning_(operations::morning_report(context.store, pipeline, std::nullopt)),
        pipeline_(morning_.pipeline),
        position_(context.store.timeline.milestone(pipeline.id).position),
        open_(history::open_incidents(context.store, pipeline.project, pipeline.source.branch)) {
    history::update_if_overtaken(context.store, morning_);
  }

  // The decisions and their tasks are stored together. Returns the lanes of the issues that have yet to be filed.
  std::set<std::string> decide() {
    std::vector<MorningIncident> failures = morning_.is_new;
    failures.insert(failures.end(), morning_.still_failing.begin(), morning_.still_failing.end());
    std::ranges::stable_sort(failures, std::greater(),
                             [](const MorningIncident& one) { return one.incident.jobs.size(); });
    store::Transaction transaction(context_.store.database());
    for (const MorningIncident& entry : failures) take_failure(entry);
    for (const store::TrackedIssue& issue : issues_.failing(pipeline_.project, pipeline_.source.branch))
      close_if_fixed(issue);
    transaction.commit();
    if (held_back_ > 0) log(Level::warning, "issues_held_back", {{"pipeline", pipeline_.id}, {"count", held_back_}});
    return unfiled_;
  }

 private:
  void take_failure(const MorningIncident& entry) {
    const std::string& signature = entry.incident.signature;
    const auto incident = std::ranges::find(open_, signature, &Incident::signature);
    if (incident == open_.end() || incident->first.position > position_) return;
    std::optional<store::TrackedIssue> issue = issues_.find(pipeline_.project, pipeline_.source.branch, signature);
    const bool is_red =
        !entry.is_excused && !entry.is_flaky && report::cheapest_failure(pipeline_, signature) != nullptr;
    if (is_red && (!issue || !told_.contains(issue->id))) issue = tell_of_failure(issue, entry, incident->first);
    if (!issue) return;
    for (const Job& job : pipeline_.jobs) {
      for (const Attempt& attempt : job.attempts) {
        if (attempt.diagnosis && attempt.diagnosis->signature == signature)
          issues_.add_failure(issue->id, attempt.id, signature);
      }
    }
  }

  // Returns the issue, if there is one now.
  std::optional<store::TrackedIssue> tell_of_failure(const std::optional<store::TrackedIssue>& known,
                                                     const MorningIncident& entry, const Milestone& first) {
    const std::string& branch = pipeline_.source.branch;
    store::TrackedIssue issue = known.value_or(store::TrackedIssue{
        .project = pipeline_.project,
        .branch = branch,
        .marker =
            sha256(fmt::format("{}\n{}\n{}", pipeline_.project, branch, entry.incident.signature)).substr(0, 16)});
    const Milestone last = context_.store.timeline.milestone(issue.last_pipeline);
    // Someone's own run may have seen a fix that the service never did.
    const bool has_returned = known && (!issue.is_failing || first.position > last.position);
    if ((has_returned || !issue.link) && !may_open(issue)) {
      ++held_back_;
      return known;
    }
    issue.is_failing = true;
    if (position_ > last.position) issue.last_pipeline = pipeline_.id;
    if (!known) issue.id = issues_.add(issue);
    issues_.update_course(issue);

    const report::IssueSubject subject{pipeline_, entry, context_.invocation(), context_.config.url};
    queue_news(context_,
               {.issue = issue.id,
                .kind = has_returned ? IssueNewsKind::returned : IssueNewsKind::fails,
                .about = std::to_string(pipeline_.id),
                .comment = has_returned ? report::returned_comment(subject) : report::still_failing_comment(pipeline_),
                .title = report::issue_title(subject),
                .description = report::issue_description(subject),
                .run_began = pipeline_.created_at});
    told_.insert(issue.id);
    if (!issue.link) unfiled_.insert(lane_of_issue(issue.id));
    return issue;
  }

  // Counts it against the night's limit, unless it has been counted.
  bool may_open(store::TrackedIssue& issue) const {
    const Time now = platform::now();
    if (issue.opened_at > now - kNight) return true;
    if (issues_.opened_since(issue.project, now - kNight) >= context_.project.issues.value().most_a_night) return false;
    issue.opened_at = now;
    return true;
  }

  void close_if_fixed(store::TrackedIssue issue) {
    const auto is_its = [&](const Incident& one) { return issues_.covers(issue.id, one.signature); };
    if (std::ranges::any_of(open_, is_its)) return;
    const auto entry = std::ranges::find_if(morning_.fixed, is_its, &MorningIncident::incident);
    issue.is_failing = false;
    issues_.update_course(issue);
    queue_news(context_,
               {.issue = issue.id,
                .kind = IssueNewsKind::fixed,
                .about = std::to_string(pipeline_.id),
                .comment = report::fixed_comment(pipeline_, entry == morning_.fixed.end() ? nullptr : &*entry)});
  }

  const TaskContext& context_;
  const store::Issues& issues_;
  Morning morning_;
  const Pipeline& pipeline_;
  std::int64_t position_;
  std::vector<Incident> open_;
  std::set<std::int64_t> told_;  // After a retriage, one issue can stand for several incidents.
  std::set<std::string> unfiled_;
  std::int64_t held_back_ = 0;
};

// The notices that follow should have the issues' links. They do not wait for a provider that is slow or failing.
void await_filing(const TaskContext& context, const std::set<std::string>& lanes) {
  const auto is_under_way = [&](const Task& task) { return lanes.contains(task.lane) && task.failures == 0; };
  const auto deadline = std::chrono::steady_clock::now() + kLongestWaitForLinks;
  while (std::ranges::any_of(context.store.outbox.heads(), is_under_way) &&
         std::chrono::steady_clock::now() < deadline) {
    if (context.hub.is_stopping) throw EnvironmentError("the service is stopping");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace

void follow_incidents_with_issues(const TaskContext& context, const Pipeline& pipeline) {
  if (!context.project.issues || !pipeline.source.makes_history() ||
      !watched_branches(context.project).contains(pipeline.source.branch))
    return;
  const std::set<std::string> unfiled = IssueRound(context, pipeline).decide();
  context.hub.wake();
  await_filing(context, unfiled);
}

void tell_issue_of_culprit(const TaskContext& context, const std::string& branch, const Incident& incident) {
  const auto issue = context.store.issues.find(context.project.name, branch, incident.signature);
  if (!context.project.issues || !issue) return;
  const Culprit& culprit = incident.culprit.value();
  queue_news(context, {.issue = issue->id,
                       .kind = IssueNewsKind::culprit,
                       .about = culprit.candidate,
                       .comment = report::culprit_comment(culprit, context.invocation())});
}

}  // namespace meshci::service
