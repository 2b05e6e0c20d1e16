#include "server/service/forge/tracker.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include "common/core/json.h"
#include "common/core/text.h"
#include "server/service/forge/forge.h"

namespace meshci::service {
namespace {

std::string marker_line(const std::string& marker) { return fmt::format("<!-- meshci {} -->", marker); }

// Text from a log begins no line, so it cannot pass for a marker.
bool has_marker(const std::string& text, const std::string& marker) {
  return has("\n" + text, "\n" + marker_line(marker));
}

IssueState state_in(const FlatJson& it) {
  if (it.number("moved_to_id") != 0) return IssueState::gone;
  if (it["state"] != "closed") return IssueState::open;
  const bool is_dismissed = it["state_reason"] == "not_planned" || it["state_reason"] == "duplicate" ||
                            !it["_links.closed_as_duplicate_of"].empty();
  return is_dismissed ? IssueState::dismissed : IssueState::closed;
}

}  // namespace

Tracker::Tracker(const ForgeClient& client, const IssueSettings& settings)
    : client_(client),
      settings_(settings),
      is_github_(client.settings().provider == Provider::github),
      url_(client.api_url(is_github_ ? "/repos/" + settings.repository + "/issues"
                                     : "/projects/" + url_encoded(settings.repository) + "/issues")) {}

Issue Tracker::issue_in(const FlatJson& document) const {
  Issue issue{document.number("id"),
              {document.number(is_github_ ? "number" : "iid"), document[is_github_ ? "html_url" : "web_url"]},
              state_in(document),
              document["closed_at"].empty() ? std::nullopt : std::optional(time_in(document, "closed_at"))};
  if (issue.id == 0 || issue.link.number == 0 || !RE2::FullMatch(issue.link.url, kWebUrl))
    throw EnvironmentError("the provider's answer is not an issue");
  return issue;
}

bool Tracker::is_by(const std::string& account, const FlatJson& document) const {
  return is_same_name(document[is_github_ ? "user.login" : "author.username"], account);
}

// It reads the list, since a provider's search lags behind.
std::vector<Issue> Tracker::find(const std::string& marker, Time since) const {
  const std::string account = client_.account();
  const std::string url =
      fmt::format("{}?state=all&{}={}&{}={}T00:00:00Z", url_, is_github_ ? "creator" : "author_username",
                  url_encoded(account), is_github_ ? "since" : "created_after", to_iso8601(since).substr(0, 10));
  std::vector<Issue> found;
  client_.list("listing issues", url, [&](const FlatJson& it) {
    if (is_by(account, it) && has_marker(it[is_github_ ? "body" : "description"], marker))
      found.push_back(issue_in(it));
    return true;
  });
  return found;
}

Issue Tracker::file(const std::string& marker, const std::string& title, const std::string& text) const {
  Json body = {{"title", title}, {is_github_ ? "body" : "description", marker_line(marker) + "\n\n" + text}};
  if (!settings_.labels.empty())
    body["labels"] = is_github_ ? Json(settings_.labels) : Json(fmt::format("{}", fmt::join(settings_.labels, ",")));
  return issue_in(client_.ask("filing an issue", "POST", url_, to_text(body)));
}

Issue Tracker::read(std::int64_t id, std::int64_t number) const {
  const WebReply reply = client_.send("GET", url_of(number));
  if (reply.status == 404 || reply.status == 410) {
    // These also mean that the token may not look, or that issues are turned off. Then the list fails too.
    client_.ask("listing issues", "GET", url_ + "?per_page=1");
    return {};
  }
  const Issue issue = issue_in(answer_in(reply, "reading an issue"));
  // GitHub redirects to an issue that was moved. And in another repository, the number is someone else's.
  return issue.id == id && issue.link.number == number ? issue : Issue{};
}

void Tracker::set_open(const Issue& issue, bool is_open) const {
  const FlatJson body = is_github_ ? FlatJson{{"state", is_open ? "open" : "closed"},
                                              {"state_reason", is_open ? "reopened" : "completed"}}
                                   : FlatJson{{"state_event", is_open ? "reopen" : "close"}};
  client_.ask(is_open ? "reopening an issue" : "closing an issue", is_github_ ? "PATCH" : "PUT",
              url_of(issue.link.number), body.to_json());
}

void Tracker::comment_once(const Issue& issue, const std::string& marker, const std::string& text) const {
  const std::string account = client_.account();
  const std::string url = url_of(issue.link.number) + (is_github_ ? "/comments" : "/notes");
  bool is_there = false;
  client_.list("listing an issue's comments", url, [&](const FlatJson& it) {
    is_there = is_by(account, it) && has_marker(it["body"], marker);
    return !is_there;
  });
  if (!is_there)
    client_.ask("commenting on an issue", "POST", url,
                FlatJson{{"body", marker_line(marker) + "\n\n" + text}}.to_json());
}

}  // namespace meshci::service
