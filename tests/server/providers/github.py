"""A stand-in for GitHub. Its replies and payloads are filled from GitHub's published examples."""

import hashlib
import hmac

from server.providers import published
from server.providers.provider import Provider


class GitHub(Provider):
    name, prefix, ref, author_key = "github", "/repos/acme/train", "refs/pull/7/head", "user"
    comments_path, edit = "/issues/7/comments", r"PATCH /issues/comments/(\d+)"
    waiting, running, failed, cancelled = "pending", "pending", "failure", "error"
    queue_ref = f"refs/heads/gh-readonly-queue/main/pr-7-{'0' * 40}"
    description = published
    queue_pusher = "Bot"

    def __init__(self, service):
        published.need_published()
        super().__init__(service)

    def whole_payload(self, event, payload):
        return published.whole_payload(event, payload)

    def user(self, name):
        return {"login": name, "id": self.users[name]}

    def time(self, time):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ")

    def documents(self):
        pull = {
            "number": 7,
            "state": "open" if self.is_open else "closed",
            "draft": self.is_draft,
            "updated_at": self.time(self.updated_at),
            "user": self.user(self.author),
            "base": {"ref": self.base},
            "head": {"sha": self.head, "ref": "patch", "repo": {"full_name": "fork/train"}},
        }
        pushes = [{"after": self.head, "actor": self.user(self.pusher)}] if self.pusher else None
        queued = [{"ref": self.queue_ref, "object": {"sha": commit}} for commit in [self.queued] if commit]
        return {
            "GET /pulls": [pull] if self.head and self.is_open and not self.is_deleted else [],
            "GET /pulls/7": pull,
            "GET /repos/fork/train/activity": pushes,
            "GET /activity": [{"actor": {"type": self.queue_pusher}}],
            "GET /git/matching-refs/heads/gh-readonly-queue": queued,
            "GET /collaborators/writer/permission": {"permission": "write", "user": self.user("writer")},
            "GET /collaborators/stranger/permission": {"permission": "read", "user": self.user("stranger")},
            **{f"GET /users/{spelt}": self.user(name) for name in self.users for spelt in (name, name.title())},
        }

    def set_status(self, status):
        if status["state"] not in ("error", "failure", "pending", "success") or len(status["description"]) > 140:
            return 422, {}, {}
        self.statuses.append(status)
        return 201, {}, {}

    def headers(self, event, body, secret, delivery):
        signature = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        return {"X-GitHub-Event": event, "X-GitHub-Delivery": delivery, "X-Hub-Signature-256": signature}

    def about(self, by, **more):
        return {"repository": {"full_name": "acme/train"}, "sender": self.user(by), **more}

    def pushed(self, by, action="synchronize"):
        return "pull_request", self.about(by, action=action, number=7, pull_request={"head": {"sha": self.head}})

    def labelled(self, by):
        return self.pushed(by, "labeled")

    def closed(self, by):
        return self.pushed(by, "closed")

    def reopened(self, by):
        return self.pushed(by, "reopened")

    def retargeted(self, by):
        event, payload = self.pushed(by, "edited")
        return event, {**payload, "changes": {"base": {"ref": {"from": "old"}}}}

    def readied(self, by):
        event, payload = self.pushed(by, "ready_for_review")
        return event, {**payload, "pull_request": {**payload["pull_request"], "draft": False}}

    def queue_changed(self, commit):
        group = {"head_sha": commit, "head_ref": self.queue_ref, "base_ref": "refs/heads/main"}
        action = "checks_requested" if self.queued else "destroyed"
        return "merge_group", self.about("maintainer", action=action, merge_group=group)

    def commented(self, by, text):
        issue, comment = {"number": 7, "pull_request": {"url": "u"}}, {"body": text, "id": len(self.comments) + 99}
        return "issue_comment", self.about(by, action="created", issue=issue, comment=comment)
