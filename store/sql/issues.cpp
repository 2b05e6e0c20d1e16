#include "store/sql/issues.h"

namespace meshci::store {
namespace {

const std::string kSelectIssues =
    "SELECT id, project, branch, marker, failing, last_pipeline, opened_at, asked_at, provider_id, number, url "
    "FROM issues ";

std::vector<TrackedIssue> read_issues(Statement row) {
  std::vector<TrackedIssue> issues;
  while (row.step()) {
    TrackedIssue& one = issues.emplace_back();
    IssueLink link;
    row.read(one.id, one.project, one.branch, one.marker, one.is_failing, one.last_pipeline, one.opened_at,
             one.asked_at, one.provider_id, link.number, link.url);
    if (link.number != 0) one.link = std::move(link);
  }
  return issues;
}

}  // namespace

std::int64_t Issues::add(const TrackedIssue& issue) const {
  return database_.insert(
      "INSERT INTO issues (project, branch, marker, failing, last_pipeline, opened_at) VALUES (?, ?, ?, ?, ?, ?)",
      issue.project, issue.branch, issue.marker, static_cast<int>(issue.is_failing), issue.last_pipeline,
      issue.opened_at);
}

void Issues::add_failure(std::int64_t id, std::int64_t attempt_id, const std::string& signature) const {
  database_.run("INSERT OR IGNORE INTO issue_failures VALUES (?, ?, ?)", attempt_id, id, signature);
}

void Issues::update_course(const TrackedIssue& issue) const {
  database_.run("UPDATE issues SET failing = ?, last_pipeline = ?, opened_at = ? WHERE id = ?",
                static_cast<int>(issue.is_failing), issue.last_pipeline, issue.opened_at, issue.id);
}

void Issues::mark_asked(std::int64_t id, Time now) const {
  database_.run("UPDATE issues SET asked_at = ? WHERE id = ?", now, id);
}

void Issues::mark_filed(std::int64_t id, std::int64_t provider_id, const IssueLink& link) const {
  database_.run("UPDATE issues SET asked_at = NULL, provider_id = ?, number = ?, url = ? WHERE id = ?", provider_id,
                link.number, link.url, id);
}

TrackedIssue Issues::get(std::int64_t id) const {
  return read_issues(database_.query(kSelectIssues + "WHERE id = ?", id)).at(0);
}

std::optional<TrackedIssue> Issues::find(const std::string& project, const std::string& branch,
                                         const std::string& signature) const {
  const std::vector<TrackedIssue> found = read_issues(database_.query(
      kSelectIssues + "WHERE id IN (SELECT issue_id FROM issue_failures WHERE signature = ?) AND project = ? "
                      "AND branch = ? ORDER BY failing DESC, id LIMIT 1",
      signature, project, branch));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<TrackedIssue> Issues::failing(const std::string& project, const std::string& branch) const {
  return read_issues(
      database_.query(kSelectIssues + "WHERE project = ? AND branch = ? AND failing ORDER BY id", project, branch));
}

bool Issues::covers(std::int64_t id, const std::string& signature) const {
  return database_.query("SELECT 1 FROM issue_failures WHERE signature = ? AND issue_id = ?", signature, id).step();
}

bool Issues::knows(const std::string& project, std::int64_t provider_id) const {
  return database_.query("SELECT 1 FROM issues WHERE project = ? AND provider_id = ?", project, provider_id).step();
}

int Issues::opened_since(const std::string& project, Time time) const {
  Statement row = database_.query("SELECT count(*) FROM issues WHERE project = ? AND opened_at > ?", project, time);
  int count = 0;
  if (row.step()) row.read(count);
  return count;
}

}  // namespace meshci::store
