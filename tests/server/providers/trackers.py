"""The stand-ins, with issues."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from typing import ClassVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from server.providers import GitHub, GitLab
from server.providers.provider import PAGE

FIRST = 20  # The numbers below are pull requests'.


@dataclass
class Issue:
    number: int
    by: str
    title: str
    text: str
    labels: list
    comments: list = field(default_factory=list)  # Each is its author and its text.
    closed_at: datetime | None = None
    is_dismissed: bool = False
    is_deleted: bool = False

    def close(self, is_dismissed=False):
        self.closed_at, self.is_dismissed = datetime.now(UTC), is_dismissed

    @property
    def news(self):
        return [text for by, text in self.comments if by == "meshci-bot"]


class Tracker:
    """`around` is called with each change that is asked for, and makes it by calling its second argument."""

    def __init__(self, service):
        super().__init__(service)
        self.issues, self.is_open, self.around = [], False, lambda call, change: change()

    def add_issue(self, by, title, text, labels=()):
        self.issues.append(Issue(len(self.issues) + FIRST, by, title, text, list(labels)))
        return self.issues[-1]

    def own_issues(self):
        return [one for one in self.issues if one.by == "meshci-bot"]

    def link(self, issue):
        return f"https://{self.name}.example.com/acme/train/issues/{issue.number}"

    def page_of(self, url, items):
        query = dict(parse_qsl(url.query))
        page = int(query.get("page", 1))
        link = {"Link": f'<{self.url}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'}
        return 200, link if page * PAGE < len(items) else {}, items[(page - 1) * PAGE : page * PAGE]

    def answer(self, method, path, headers, body):
        answer = super().answer(method, path, headers, body)
        url = urlsplit(path)
        found = re.fullmatch(rf"{self.prefix}/issues(?:/(\d\d)(/{self.comments_word})?)?", url.path)
        if answer[0] != 404 or not found:
            return answer
        if method == "GET":
            return self.read(url, *found.groups())
        return self.around(f"{method} {url.path.removeprefix(self.prefix)}", lambda: self.change(body, *found.groups()))

    def read(self, url, number, of_comments):
        if not number:
            # It takes no notice of the filter by author, so that the service's own check is tested.
            is_all = dict(parse_qsl(url.query)).get("state") == "all"
            listed = [one for one in reversed(self.issues) if not one.is_deleted and (is_all or not one.closed_at)]
            return self.page_of(url, [self.issue_document(one) for one in listed])
        issue = self.issues[int(number) - FIRST]
        if issue.is_deleted:
            return self.deleted, {}, {}
        if not of_comments:
            return 200, {}, self.issue_document(issue)
        return self.page_of(url, [{"body": text, self.author_key: self.user(by)} for by, text in issue.comments])

    def change(self, body, number, of_comments):
        if not number:
            issue = self.add_issue("meshci-bot", body["title"], *self.text_and_labels(body))
            return 201, {}, self.issue_document(issue)
        issue = self.issues[int(number) - FIRST]
        if of_comments:
            issue.comments.append(("meshci-bot", body["body"]))
            return 201, {}, {}
        assert body in (self.closing, self.reopening), "nothing else of an issue may be changed"
        issue.closed_at = datetime.now(UTC) if body == self.closing else None
        return 200, {}, self.issue_document(issue)


class GitHubTracker(Tracker, GitHub):
    comments_word, deleted = "comments", 410
    closing: ClassVar = {"state": "closed", "state_reason": "completed"}
    reopening: ClassVar = {"state": "open", "state_reason": "reopened"}

    def text_and_labels(self, body):
        return body["body"], body.get("labels", [])

    def issue_document(self, issue):
        return {
            "id": 9000 + issue.number,
            "number": issue.number,
            "html_url": self.link(issue),
            "user": self.user(issue.by),
            "title": issue.title,
            "body": issue.text,
            "state": "closed" if issue.closed_at else "open",
            "state_reason": issue.closed_at and ("not_planned" if issue.is_dismissed else "completed"),
            "closed_at": issue.closed_at and f"{issue.closed_at:%FT%TZ}",
            "pull_request": ...,
        }


class GitLabTracker(Tracker, GitLab):
    comments_word, deleted, zone = "notes", 404, timezone(timedelta(hours=5, minutes=30))
    closing: ClassVar = {"state_event": "close"}
    reopening: ClassVar = {"state_event": "reopen"}

    def text_and_labels(self, body):
        return body["description"], body["labels"].split(",") if "labels" in body else []

    def issue_document(self, issue):
        return {
            "id": 9000 + issue.number,
            "iid": issue.number,
            "web_url": self.link(issue),
            "author": self.user(issue.by),
            "title": issue.title,
            "description": issue.text,
            "state": "closed" if issue.closed_at else "opened",
            "closed_at": issue.closed_at and issue.closed_at.astimezone(self.zone).isoformat(timespec="milliseconds"),
            "moved_to_id": None,
            "_links": {"closed_as_duplicate_of": f"{self.url}{self.prefix}/issues/1" if issue.is_dismissed else None},
        }
