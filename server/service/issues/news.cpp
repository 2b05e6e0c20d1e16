// Takes one piece of news to an issue. Doing so twice changes nothing more. An issue's title, text and labels are
// people's once it is filed, so all later news is a comment.

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "server/service/digest.h"
#include "server/service/forge/tracker.h"
#include "server/service/log.h"
#include "server/service/tasks.h"

namespace meshci::service {
namespace {

// GitHub ends a request after 10 s, and GitLab after 60 s.
constexpr std::chrono::seconds kLongestRequest{90};
// This also finds the issues that were filed since a backup that has been restored.
constexpr std::chrono::days kSearched{30};

Issue find_or_file(const TaskContext& context, const Tracker& tracker, const store::TrackedIssue& tracked,
                   const IssueNews& news) {
  const Time now = platform::now();
  for (const Issue& one : tracker.find(tracked.marker, tracked.asked_at.value_or(now) - kSearched)) {
    if (one.state != IssueState::gone && !context.store.issues.knows(tracked.project, one.id)) return one;
  }
  if (tracked.asked_at && std::chrono::abs(now - *tracked.asked_at) < kLongestRequest)
    throw EnvironmentError("filing an issue: waiting until the last request can no longer take effect");
  context.store.issues.mark_asked(tracked.id, platform::now());
  return tracker.file(tracked.marker, news.title, news.description);
}

// For an issue that is open, or closed as done.
void update_issue(const Tracker& tracker, const Issue& issue, const IssueNews& news) {
  const auto comment = [&](const std::string& about) {
    tracker.comment_once(issue, fmt::format("{} {}", name_of(news.kind), sha256(about).substr(0, 16)), news.comment);
  };
  const bool is_open = issue.state == IssueState::open;
  if (news.kind == IssueNewsKind::fails) {
    // Whoever closed it may believe it fixed, so they are told, once.
    if (!is_open && issue.closed_at && *issue.closed_at < news.run_began) comment(to_iso8601(*issue.closed_at));
    return;
  }
  comment(news.about);
  if (news.kind == (is_open ? IssueNewsKind::fixed : IssueNewsKind::returned)) tracker.set_open(issue, !is_open);
}

}  // namespace

void post_issue_news(const TaskContext& context, const IssueNews& news) {
  if (!context.project.issues) return;
  const Tracker tracker(context.client(), *context.project.issues);
  const store::TrackedIssue tracked = context.store.issues.get(news.issue);
  const Issue issue = tracked.link ? tracker.read(tracked.provider_id, tracked.link->number) : Issue{};
  if (issue.state == IssueState::dismissed) return;
  if (issue.state != IssueState::gone) return update_issue(tracker, issue, news);
  // An issue that someone has deleted or moved is replaced only if its fault ends and comes back.
  if (news.kind != IssueNewsKind::returned && (news.kind != IssueNewsKind::fails || tracked.link)) return;
  const Issue filed = find_or_file(context, tracker, tracked, news);
  // One that was fixed since a backup, which has been restored, has come back.
  if (filed.state == IssueState::closed && filed.closed_at < news.run_began) {
    update_issue(tracker, filed, {.kind = IssueNewsKind::returned, .about = news.about, .comment = news.description});
  }
  context.store.issues.mark_filed(tracked.id, filed.id, filed.link);
  log(Level::info, "issue_filed", {{"project", tracked.project}, {"url", filed.link.url}});
}

}  // namespace meshci::service
